"""Report a call through litellm to LangChain's callbacks, as a LangChain chat model reports its own."""

from collections.abc import Iterator
from contextlib import contextmanager

from kaiverse.language.model.exchange import Exchange


@contextmanager
def traced(model: str, exchange: Exchange) -> Iterator[None]:
    from langchain_core.messages import AIMessage, convert_to_messages
    from langchain_core.outputs import ChatGeneration, LLMResult
    from langchain_core.runnables.config import ensure_config, get_callback_manager_for_config

    manager = get_callback_manager_for_config(ensure_config())
    if not manager.handlers:
        yield
        return
    provider, _, name = model.rpartition("/")
    manager.add_tags(["nostream"], inherit=False)
    manager.add_metadata(
        {"ls_provider": provider, "ls_model_name": name, "ls_model_type": "chat"}, inherit=False
    )
    (trace,) = manager.on_chat_model_start(
        {"name": model},
        [convert_to_messages(exchange.messages_for(""))],
        name=model,
        invocation_params={"model": model, "tools": list(exchange.tools)},
    )
    try:
        yield
    except BaseException as error:
        trace.on_llm_error(error)
        raise
    read, written = exchange.usage.input_tokens, exchange.usage.output_tokens
    answer = AIMessage(
        exchange.text,
        tool_calls=[{"id": it.id, "name": it.name, "args": it.arguments} for it in exchange.calls],
        usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
        response_metadata={"model_name": model},
    )
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    trace.on_llm_end(
        LLMResult(
            generations=[[ChatGeneration(message=answer)]],
            llm_output={"token_usage": counts, "model_name": model},
        )
    )
