"""The one place that decides what an agent may do. For now it may do whatever its user may."""

from msgspec import Struct

# Codex's own sandbox makes .git read-only, cuts off the hub and leaves folders in the checkout.
CODEX_POLICY = {"sandbox": "danger-full-access", "approvalPolicy": "on-request", "approvalsReviewer": "user"}
REFUSAL = "Quarterdeck does not allow this."


class PermissionRequest(Struct, frozen=True):
    tool: str
    """As the CLI names it."""
    details: object
    """The tool's input, in the CLI's own shape."""


def allows(request: PermissionRequest) -> bool:
    return True
