"""The look and wording that figures and pages share."""
