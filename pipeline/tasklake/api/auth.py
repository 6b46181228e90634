"""Choosing credentials, and turning them into request headers."""

import os
import re
import threading

from tasklake.api.names import is_loopback
from tasklake.errors import TasklakeError, UsageError

SCOPE = "https://www.googleapis.com/auth/cloud-platform"
HOW_TO_SIGN_IN = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS or TASKLAKE_ACCESS_TOKEN. "
    "The account needs aiplatform.tasks.list and aiplatform.tasks.get."
)


class TokenServiceError(TasklakeError):
    """The service that issues access tokens could not be reached. Worth another try."""


class CredentialsRefused(TasklakeError):
    """Google does not take the credentials, so no other request would succeed either."""


def not_accepted(error: TasklakeError) -> CredentialsRefused:
    """For HTTP 401."""
    return CredentialsRefused(f"The server did not accept the credentials ({error}). {HOW_TO_SIGN_IN}")


class Credentials:
    """No credentials at all; the base of the other kinds."""

    description = "None are sent, as the endpoint is on this machine."

    def headers(self) -> dict[str, str]:
        return {}

    def renew(self, refused: dict[str, str]) -> bool:
        """Replace the token in headers that the server refused. False if there is no other to try."""
        return False


class FixedToken(Credentials):
    description = "The token in TASKLAKE_ACCESS_TOKEN is sent."

    def __init__(self, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("TASKLAKE_ACCESS_TOKEN holds spaces or other characters that no token has. Set it again.")
        self._headers = {"authorization": f"Bearer {token}"}
        if project := os.environ.get("GOOGLE_CLOUD_QUOTA_PROJECT"):
            self._headers["x-goog-user-project"] = project

    def headers(self) -> dict[str, str]:
        return self._headers


class ApplicationDefault(Credentials):
    """google-auth's credentials, which refresh themselves and name their quota project."""

    description = "Application Default Credentials gave a token."

    def __init__(self) -> None:
        import google.auth
        from google.auth.exceptions import GoogleAuthError
        from google.auth.transport.requests import Request

        try:
            self._credentials, _ = google.auth.default(scopes=[SCOPE])
        except GoogleAuthError as error:
            # Only the first argument: the later ones can quote the key file.
            cause = str(error.args[0]).split(". ")[0].rstrip(".")
            raise TasklakeError(f"No usable Google credentials: {cause}. {HOW_TO_SIGN_IN}") from None
        self._request = Request()
        self._lock = threading.Lock()

    def headers(self) -> dict[str, str]:
        from google.auth.exceptions import GoogleAuthError, TransportError

        headers: dict[str, str] = {}
        try:
            with self._lock:
                self._credentials.before_request(self._request, "GET", "", headers)  # type: ignore[no-untyped-call]
        except GoogleAuthError as error:
            if isinstance(error, TransportError) or error.retryable:
                raise TokenServiceError("Google's token service did not answer") from None
            raise CredentialsRefused(f"Google refused the credentials: {error.args[0]}. {HOW_TO_SIGN_IN}") from None
        return headers

    def renew(self, refused: dict[str, str]) -> bool:
        with self._lock:
            # Another thread may have renewed it already.
            if refused.get("authorization") == f"Bearer {self._credentials.token}":
                self._credentials.token = None
        return True


def find_credentials(endpoint: str) -> Credentials:
    if token := os.environ.get("TASKLAKE_ACCESS_TOKEN", "").strip():
        return FixedToken(token)
    if is_loopback(endpoint) and not os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        return Credentials()
    return ApplicationDefault()
