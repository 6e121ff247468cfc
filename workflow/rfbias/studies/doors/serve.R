# Rscript serve.R MESSAGE ASKED ANSWERED: the other half of r_session.py.
# For each line on ASKED, replace the request in MESSAGE by its answer and write a line to ANSWERED.

local({ # so that a user's code sees none of these names, and replaces none
  unpacked <- function(x) {
    values <- x[["values"]]
    if (x[["type"]] %in% c("list", "frame")) {
      values <- stats::setNames(lapply(values, unpacked), x[["names"]])
      return(if (x[["type"]] == "frame") list2DF(values) else values)
    }
    if (x[["type"]] != "plain") {
      levels <- x[["levels"]]
      return(factor(values, seq_along(levels), levels, ordered = x[["type"]] == "ordered"))
    }
    if (is.double(values)) replace(values, is.nan(values), NA) else values
  }

  packed <- function(x, keys = names(x)) {
    if (is.null(x)) {
      return(list(type = "null", values = NULL))
    }
    if (inherits(x, "Surv") && !attr(x, "type") %in% c("right", "counting")) {
      stop("a Surv must be censored on the right, with one kind of event", call. = FALSE)
    }
    if (is.matrix(x)) {
      x <- as.data.frame(unclass(x))
    }
    if (is.data.frame(x)) {
      rows <- if (is.character(attr(x, "row.names"))) row.names(x)
      if (any(vapply(x, NCOL, 1) > 1)) { # such as poly(x, 2)
        x <- do.call(data.frame, c(as.list(x), check.names = FALSE))
      }
      columns <- lapply(unname(as.list(x)), function(column) packed(drop(column), NULL))
      return(list(type = "frame", values = columns, names = names(x), rows = rows))
    }
    if (inherits(x, c("Date", "POSIXt"))) {
      return(list(type = "date", values = as.double(as.POSIXct(x))))
    }
    if (is.list(x)) {
      return(list(type = "list", values = lapply(unname(x), packed), names = keys))
    }
    if (is.character(x) || is.factor(x)) {
      x <- as.factor(x)
      type <- if (is.ordered(x)) "ordered" else "factor"
      return(list(type = type, values = as.double(x), levels = paste(levels(x)), names = keys))
    }
    if (!is.atomic(x)) {
      stop("rfbias cannot take a result of class ", class(x)[1], call. = FALSE)
    }
    is_logical <- is.logical(x) && !anyNA(x)
    list(type = "plain", values = if (is_logical) as.vector(x) else as.double(x), names = keys)
  }

  opened <- list()
  note <- function(path, mode) {
    path <- normalizePath(as.character(path)[1], "/", FALSE)
    # Packages are known by their versions, as their files may differ between a cluster's nodes.
    if (isFALSE(any(startsWith(path, normalizePath(c(R.home(), .libPaths()), "/"))))) {
      opened[[length(opened) + 1]] <<- c(path, if (grepl("[wa]", mode)) "written" else "read")
    }
  }
  # source, read.csv, readRDS and the like all open their files through these.
  for (name in c("file", "gzfile")) {
    tracer <- bquote(.(note)(description, open))
    suppressMessages(trace(name, tracer, print = FALSE, where = baseenv()))
  }

  own <- NULL
  folder <- getwd()
  generator <- RNGkind()
  answer <- function(request) {
    if (is.null(own)) {
      own <<- new.env(parent = globalenv())
      set.seed(0) # what the file draws as it loads must be the same in every job
      source(request$file, local = own, encoding = "UTF-8")
      folder <<- getwd()
      generator <<- RNGkind()
    }
    work <- get(request$name, own, mode = "function")
    if (is.null(request$seed)) {
      return(as.character(names(formals(work))))
    }
    # One call must not change the next, as a block may start at either.
    setwd(folder)
    suppressWarnings(set.seed(request$seed, generator[1], generator[2], generator[3]))
    # By name, so that an error's call does not spell out the data.
    given <- c(request$unnamed, request$named)
    frame <- list2env(stats::setNames(given, sprintf(".%d", seq_along(given))))
    frame[[request$name]] <- work
    symbols <- lapply(sprintf(".%d", seq_along(given)), as.name)
    do.call(request$name, stats::setNames(symbols, names(given)), envir = frame)
  }

  described <- function(error) {
    call <- conditionCall(error)
    place <- if (is.call(call)) paste0(" in ", deparse(call[[1]])[1], "()")
    paste0("an error", place, ": ", substr(trimws(conditionMessage(error)), 1, 1000))
  }

  paths <- commandArgs(trailingOnly = TRUE)
  asked <- file(paths[2], "r", raw = TRUE)
  answered <- file(paths[3], "w", raw = TRUE)
  while (length(readLines(asked, 1))) {
    request <- unpacked(readRDS(paths[1]))
    opened <- list()
    reply <- tryCatch(
      list(value = packed(answer(request))),
      error = function(error) list(error = described(error))
    )
    reply$opened <- unique(opened)
    reply <- rapply(reply, enc2utf8, "character", how = "replace")
    saveRDS(reply, paths[1], compress = FALSE, version = 2)
    writeLines("", answered)
    flush(answered)
  }
})
