"""What a stage of the audit finds: named arrays, with an entry per variable."""

import numpy as np

Found = dict[str, np.ndarray]
NOBODY = -1
"""In an array of variables, where there is none."""


def members_by_leader(leader: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(leader, kind="stable")
    leaders, starts = np.unique(leader[order], return_index=True)
    return dict(zip(leaders.tolist(), np.split(order, starts[1:]), strict=True))
