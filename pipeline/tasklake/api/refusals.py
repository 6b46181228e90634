"""What a 403 means, by the reason that Google gives, and what cures it."""

from tasklake.api.replies import ApiError
from tasklake.errors import TasklakeError

API_IS_OFF, LOCATION_IS_CLOSED, NO_QUOTA_PROJECT = "SERVICE_DISABLED", "LOCATION_POLICY_VIOLATED", "USER_PROJECT_DENIED"
OTHER_QUOTA_PROJECT = "choose another quota project with GOOGLE_CLOUD_QUOTA_PROJECT"
# No permission cures these. Google's error_reason.proto defines them.
_CURES = {
    API_IS_OFF: "Enable {service} in {project}.",
    LOCATION_IS_CLOSED: "A policy closes this location to {project}. Ask whoever manages your organisation's policies.",
    "CONSUMER_INVALID": "Check the name of {project}, and that it is neither deleted nor suspended.",
    "CONSUMER_SUSPENDED": "Google has suspended {project}. Its owner can appeal in the Cloud console.",
    "BILLING_DISABLED": "Enable billing for {project}, which may still hold earlier tasks.",
    "SECURITY_POLICY_VIOLATED": (
        "VPC Service Controls block the request. Export from inside the perimeter, or ask for an ingress rule."
    ),
    NO_QUOTA_PROJECT: f"Grant the account serviceusage.services.use in its quota project, or {OTHER_QUOTA_PROJECT}.",
}


class Refused(TasklakeError):
    """The server turns the account away from a source, or does not know that source."""


class TaskRefused(TasklakeError):
    """The account may not read this task, which says nothing of the others."""


def is_about_project(error: ApiError) -> bool:
    """Whether the refusal would be the same for every task."""
    return error.reason in _CURES


def cure_for(error: ApiError, permission: str, service: str = "aiplatform.googleapis.com") -> str:
    """The project that Google names can be the account's quota project, and not the one that was asked for."""
    project = f"the project {error.consumer}".rstrip()
    return _CURES.get(error.reason, "The account needs {permission}.").format(
        project=project, permission=permission, service=service
    )
