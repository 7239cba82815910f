"""The FastAPI application and its route handlers."""

import json
from importlib.resources import files

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from ..inference.parser import Parser
from ..records import Prediction, format_slot_name, get_validation_error
from . import metrics
from .auth import authorize_request
from .live_model import LiveModel, ParseCall
from .rasa import build_payload_reply, build_prediction_reply
from .request_bodies import BodyReader, ParseRequest, RasaRequest
from .scheduler import Job, Scheduler

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; form-action 'none'"
)


class RouteHandlers:
    """The route handlers of one worker. Their docstrings are the descriptions in `/openapi.json`.

    Args:
        model: The reloadable model to serve.
        api_key: The key that clients must send, or None to disable authentication.
    """

    def __init__(self, model: LiveModel, api_key: str | None) -> None:
        self._model = model
        self._api_key = api_key
        self._body_reader = BodyReader()
        self._scheduler = Scheduler()
        self._page_html = files(__package__).joinpath("page.html").read_text(encoding="utf-8")

    async def parse_texts(self, request: Request) -> Response:
        """Return a prediction for `text`, or a list of predictions for `texts`."""
        authorize_request(self._api_key, request)
        async with self._body_reader.read_body(request, ParseRequest) as body:
            texts = body.get_texts()
            call = ParseCall.from_options(
                self._model.parser, body.threshold, body.now, body.expect, body.intents, body.lookups
            )
            encode = _encode_list_items if body.text is None else _encode_single_prediction
            chunks = await self._scheduler.run_job(Job(texts, call, encode, request.is_disconnected, body.lookup_size))
            return _build_json_response(b"[%b]" % b", ".join(chunks) if body.text is None else chunks[0])

    async def parse_for_rasa(self, request: Request) -> Response:
        """Return the intent and the entities of `text` in the format of Rasa's NLU server."""
        async with self._body_reader.read_body(request, RasaRequest) as body:
            authorize_request(self._api_key, request, body.token, request.query_params.get("token"))
            call = ParseCall.from_options(self._model.parser)
            intents = call.parser.predictor.featurizer.intents
            retrieval_intents = call.parser.config.get("retrieval_intents") or []
            is_valid = not get_validation_error(body.text)
            if is_valid and (reply := build_payload_reply(body.text, intents, retrieval_intents)):
                return _build_json_response(_encode_json(reply))

            def encode_reply(predictions: list[Prediction]) -> bytes:
                return _encode_json(
                    build_prediction_reply(_unwrap_prediction(predictions), retrieval_intents, call.now)
                )

            [content] = await self._scheduler.run_job(Job([body.text], call, encode_reply, request.is_disconnected))
            return _build_json_response(content)

    async def get_health(self) -> Response:
        """Return the server's status, and the name and checksum of its model."""
        return _build_json_response(_encode_json({"status": "ok", **_get_model_identity(self._model.parser)}))

    async def get_info(self, request: Request) -> Response:
        """Return the model's name, checksum, intents and slots."""
        authorize_request(self._api_key, request)
        parser = self._model.parser
        featurizer = parser.predictor.featurizer
        labels = {
            "intents": featurizer.intents,
            "slots": [format_slot_name(slot) for slot in featurizer.gazetteer.slots],
        }
        return _build_json_response(_encode_json(_get_model_identity(parser) | labels))

    async def get_metrics(self, request: Request) -> Response:
        """Return counters and latency histograms in the Prometheus text format."""
        authorize_request(self._api_key, request)
        return Response(metrics.export_metrics(), media_type=metrics.CONTENT_TYPE)

    async def get_page(self) -> HTMLResponse:
        """Return the demo page."""
        return HTMLResponse(self._page_html, headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY})


def create_app(model: LiveModel, api_key: str | None = None) -> FastAPI:
    """Create the ASGI application of one worker.

    Args:
        model: The loaded model.
        api_key: The key that clients must send, or None to disable authentication.
    """
    app = FastAPI(
        title="modeling-msim", summary="Intents and slots", redoc_url=None, lifespan=lambda _: model.reload_on_sighup()
    )
    handlers = RouteHandlers(model, api_key)
    security: dict[str, object] = {"security": [{"key": []}]} if api_key else {}
    for path, handler, body_type in (
        ("/parse", handlers.parse_texts, ParseRequest),
        ("/model/parse", handlers.parse_for_rasa, RasaRequest),
    ):
        app.post(path, operation_id=body_type.__name__, openapi_extra=_describe_body(body_type) | security)(handler)
    # `name` determines the operation id, which generated clients depend on.
    app.get("/health", name="health")(handlers.get_health)
    app.get("/info", name="info", openapi_extra=security)(handlers.get_info)
    app.get("/metrics", name="metrics", openapi_extra=security, response_class=Response)(handlers.get_metrics)
    app.get("/", include_in_schema=False)(handlers.get_page)
    app.add_middleware(metrics.MetricsMiddleware)
    app.exception_handler(HTTPException)(_build_error_response)
    if api_key:
        app.openapi()["components"] = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    return app


def _describe_body(body_type: type[BaseModel]) -> dict[str, object]:
    """Return the OpenAPI `requestBody` of `body_type`. FastAPI cannot infer it if a handler reads the raw request."""
    return {
        "requestBody": {"required": True, "content": {"application/json": {"schema": body_type.model_json_schema()}}}
    }


def _unwrap_prediction(predictions: list[Prediction]) -> Prediction:
    """Return the only element of `predictions`, or raise a 422 error if its text was refused."""
    if "error" in predictions[0]:
        raise HTTPException(422, predictions[0]["error"])
    return predictions[0]


def _get_model_identity(parser: Parser) -> dict[str, str]:
    return {"model": parser.name, "checksum": parser.checksum}


def _encode_json(content: object) -> bytes:
    """Serialize `content` as UTF-8 JSON, with lone surrogates as JSON escapes."""
    return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")


def _encode_single_prediction(predictions: list[Prediction]) -> bytes:
    return _encode_json(_unwrap_prediction(predictions))


def _encode_list_items(predictions: list[Prediction]) -> bytes:
    """Serialize `predictions` without the enclosing brackets, so that chunks can be concatenated."""
    return _encode_json(predictions)[1:-1]


def _build_json_response(content: bytes) -> Response:
    return Response(content, media_type="application/json")


async def _build_error_response(_: Request, error: HTTPException) -> Response:
    """Replace FastAPI's default handler, which fails if `error.detail` contains a lone surrogate."""
    return Response(_encode_json({"detail": error.detail}), error.status_code, error.headers, "application/json")
