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
    if (is.matrix(x)) {
      x <- as.data.frame(unclass(x))
    }
    if (is.data.frame(x)) {
      rows <- if (is.character(attr(x, "row.names"))) row.names(x)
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
      return(list(type = type, values = as.double(x), levels = levels(x), names = keys))
    }
    if (!is.atomic(x)) {
      stop("rfbias cannot take a result of class ", class(x)[1], call. = FALSE)
    }
    is_logical <- is.logical(x) && !anyNA(x)
    list(type = "plain", values = if (is_logical) as.vector(x) else as.double(x), names = keys)
  }

  sourced <- list()
  answer <- function(request) {
    file <- request$file
    if (is.null(sourced[[file]])) {
      own <- new.env(parent = globalenv())
      set.seed(0) # what the file draws as it loads must be the same in every job
      source(file, local = own, encoding = "UTF-8")
      sourced[[file]] <<- own
    }
    work <- get(request$name, sourced[[file]], mode = "function")
    if (is.null(request$seed)) {
      return(as.character(names(formals(work))))
    }
    set.seed(request$seed)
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
    reply <- tryCatch(
      packed(list(value = answer(unpacked(readRDS(paths[1]))))),
      error = function(error) packed(list(error = described(error)))
    )
    reply <- rapply(reply, enc2utf8, "character", how = "replace")
    saveRDS(reply, paths[1], compress = FALSE, version = 2)
    writeLines("", answered)
    flush(answered)
  }
})
