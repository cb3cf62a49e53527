"""Serves the built web app."""

from pathlib import Path

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from quarterdeck.model.errors import NotFound

STATIC = Path(__file__).with_name("static")


class Assets(StaticFiles):
    """A file's name holds a hash of its content, so browsers may keep it for good."""

    def __init__(self) -> None:
        super().__init__(directory=STATIC / "assets", check_dir=False)

    async def check_config(self) -> None:
        """Before the app is built, its files are merely not found."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if isinstance(response, FileResponse) and "gzip" in Headers(scope=scope).get("accept-encoding", ""):
            response = _compressed_by_the_build(response)
        response.headers["cache-control"] = "public, max-age=31536000, immutable"
        return response


def _compressed_by_the_build(plain: FileResponse) -> FileResponse:
    packed = Path(f"{plain.path}.gz")
    if not packed.exists():
        return plain
    headers = {"content-encoding": "gzip", "vary": "Accept-Encoding"}
    return FileResponse(packed, headers=headers, media_type=plain.media_type)


async def page(request: Request) -> Response:
    if not (STATIC / "index.html").exists():
        raise NotFound("The web app is not built; run `scripts/start` in the checkout.")
    return FileResponse(STATIC / "index.html", headers={"cache-control": "no-cache"})


async def top_file(request: Request) -> Response:
    """The service worker, the manifest and the icons, whose addresses must stay the same."""
    name = request.url.path.removeprefix("/")
    for file in STATIC.glob("*.*"):
        if file.name == name:
            return FileResponse(file, headers={"cache-control": "no-cache"})
    raise NotFound("There is nothing at this address.")
