"""Users' turns that hold more than text, by format. A reader's changes can move their hashes."""

_QUESTION = {"type": "text", "text": "May it come?"}
_RULES = "Small pets travel free."
_TITLED = {"title": "Rules for pets", "context": "From the railway's site."}
_DATA = "QUFB" * 260  # long enough that a Python client sends a stand-in
_PICTURE_URL = f"data:image/png;base64,{_DATA}"
_PDF_URL = "data:application/pdf;base64,QUFB"


def _user(*parts, key="content"):
    return {"role": "user", key: list(parts)}


PICTURE_TURNS = {
    "openai": _user({"type": "image_url", "image_url": {"url": _PICTURE_URL}}),
    "responses": _user({"type": "input_image", "image_url": _PICTURE_URL}),
    "anthropic": _user(
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": _DATA}}
    ),
    "gemini": _user({"inlineData": {"mimeType": "image/png", "data": _DATA}}, key="parts"),
    "interactions": {
        "type": "user_input",
        "content": [{"type": "image", "mime_type": "image/png", "data": _DATA}],
    },
    "bedrock": _user({"image": {"format": "png", "source": {"bytes": _DATA}}}),
    "langchain": {
        "type": "human",
        "content": [{"type": "image", "base64": _DATA, "mime_type": "image/png"}],
    },
    "pydantic ai": {
        "kind": "request",
        "parts": [
            {
                "part_kind": "user-prompt",
                "content": [{"kind": "binary", "data": _DATA, "media_type": "image/png"}],
            }
        ],
    },
    "vercel": _user({"type": "image", "image": _PICTURE_URL}),
    "vercel ui": _user(
        {"type": "file", "mediaType": "image/png", "url": _PICTURE_URL}, key="parts"
    ),
}

DOCUMENT_TURNS = {
    "openai": _user(
        {"type": "file", "file": {"filename": "pets.pdf", "file_data": _PDF_URL}}, _QUESTION
    ),
    "responses": _user(
        {"type": "input_file", "filename": "pets.pdf", "file_data": _PDF_URL},
        _QUESTION | {"type": "input_text"},
    ),
    "anthropic": _user(
        {"type": "document", "source": {"type": "text", "data": _RULES}, **_TITLED},
        {
            "type": "search_result",
            "source": "rail:pets",
            "title": "Pets",
            "content": [{"type": "text", "text": _RULES}],
        },
        _QUESTION,
    ),
    "gemini": _user(
        {"fileData": {"displayName": "Rules for pets", "fileUri": "files/1"}},
        {"text": _QUESTION["text"]},
        key="parts",
    ),
    "bedrock": _user(
        {"document": {"name": "Pets", "context": _TITLED["context"], "source": {"text": _RULES}}},
        {"text": _QUESTION["text"]},
    ),
    "langchain": {
        "type": "human",
        "content": [{"type": "text-plain", "text": _RULES, **_TITLED}, _QUESTION],
    },
    "vercel": _user({"type": "file", "filename": "pets.pdf", "data": _PDF_URL}, _QUESTION),
    "vercel ui": _user(
        {"type": "file", "filename": "pets.pdf", "url": _PDF_URL}, _QUESTION, key="parts"
    ),
}
