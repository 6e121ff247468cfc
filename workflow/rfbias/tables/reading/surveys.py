"""The extra header rows of Qualtrics and SurveyMonkey exports."""

import re

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_PLAIN_ANSWERS = {"Response", "Open-Ended Response"}


def is_import_row(row: list[str]) -> bool:
    """The last of Qualtrics' header rows."""
    return any(map(_IMPORT_ID.match, row))


def surveymonkey_names(questions: list[str], below: list[list[str]]) -> list[str]:
    """Names from a row of questions over a row of their parts; none if it is not such a pair."""
    parts = below[0]
    has_ids = questions[0].replace(" ", "") == "RespondentID" and not parts[0]
    # In a clinical table, Response is a value, and comes again further down.
    has_answers = any(
        part in _PLAIN_ANSWERS and question and all(part not in row for row in below[1:])
        for question, part in zip(questions, parts, strict=False)
    )
    is_export = has_ids or (has_answers and questions[0] and not parts[0])
    if not is_export or len(parts) != len(questions):
        return []
    # A row with numbers that only lacks its identifier is data.
    if not has_answers and all(questions) and any(part[:1].isdigit() for part in parts):
        return []
    names, current = [], ""
    for question, part in zip(questions, parts, strict=True):
        current = question or current
        names.append(f"{current} - {part}" if part and part not in _PLAIN_ANSWERS else question)
    return names
