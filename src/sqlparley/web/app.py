"""The ASGI application: the API, the page, and the checks in front of both."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from sqlparley.access import QUEUE_PLACES, Access, App, Gate, Message, Receive, Send
from sqlparley.client import Database
from sqlparley.web import answering, browsing, teaching
from sqlparley.web.context import Service
from sqlparley.web.failures import report_failures
from sqlparley.web.shapes import Failure

STATIC = Path(__file__).with_name("static")
OPENAPI = "/api/openapi.json"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def create_app(database: Database, access: Access | None = None, places: int = QUEUE_PLACES) -> App:
    """By default it answers on loopback only, and everyone is the database's own user."""
    access = access or Access()
    api = FastAPI(
        title="sqlparley",
        version=version("sqlparley"),
        openapi_url=OPENAPI,
        docs_url=None,  # both of these pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.service = Service(database, access, places)
    report_failures(api)
    documented_token = Depends(HTTPBearer(auto_error=False))  # the gate is what checks it
    for module in (answering, browsing, teaching):
        api.include_router(
            module.router,
            prefix="/api",
            dependencies=[documented_token],
            responses={"default": {"description": "A failure", "model": Failure}},
        )
    api.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    api.mount("/static", StaticFiles(directory=STATIC))
    return _with_headers(Gate(api, access, _is_public))


def _is_public(path: str) -> bool:
    return path in ("/", OPENAPI) or path.startswith("/static/")


def _with_headers(app: App) -> App:
    async def wrapped(scope: Message, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = b"no-cache" if _is_public(scope["path"]) else b"no-store"
                message["headers"] = [*message["headers"], *HEADERS, (b"cache-control", caching)]
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped
