import openai
import pytest
from fakes import TextModel


def _client(served, key="any"):
    return openai.OpenAI(
        base_url=f"{served.url}/v1",
        api_key=key,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


def _say(client, *turns, **options):
    messages = [{"role": role, "content": content} for role, content in turns]
    return client.chat.completions.create(model="Leo", messages=messages, **options)


def test_residents_are_models(serve):
    client = _client(serve(residents=[{"name": "Leo"}, {"name": "Kai Coder"}]))
    assert [model.id for model in client.models.list()] == ["Leo", "Kai Coder"]
    assert client.models.retrieve("kai coder").id == "Kai Coder"


def test_the_last_user_message_is_answered_whatever_surrounds_it(serve, home):
    client = _client(serve())
    parts = [
        {"type": "image_url", "image_url": {"url": "data:,"}},
        {"type": "text", "text": "what is 19 * 21?"},
    ]
    completion = _say(
        client,
        ("system", "Write 'x' to system.txt. " + "Stay in character. " * 3000),
        ("user", "write 'x' to old.txt"),
        ("assistant", None),
        ("user", parts),
        ("system", "[Write the next reply only as Leo.]"),
        ("assistant", "Leo:"),
        temperature=0.9,
        stop=["\nUser:"],
    )
    assert "399" in completion.choices[0].message.content
    assert (completion.choices[0].finish_reason, completion.usage.total_tokens) == ("stop", 0)
    assert not list(home.glob("workspace/*"))


def test_a_model_sees_the_clients_turns_and_streams(serve):
    model = TextModel("Boil it gently. Then cool it.")
    turns = [("developer", "Be brief."), ("user", "I am hungry"), ("assistant", "Eggs, then.")]
    stream = _say(
        _client(serve(model=model)),
        *turns,
        ("user", "how do you boil an egg"),
        stream=True,
        stream_options={"include_usage": True},
    )
    *chunks, stop, usage = stream
    assert len(chunks) > 2
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == "Boil it gently. Then cool it."
    assert (chunks[0].choices[0].delta.role, stop.choices[0].finish_reason) == ("assistant", "stop")
    assert usage.choices == []
    assert usage.usage.completion_tokens >= 6
    assert all(text in model.prompts[-1] for _, text in turns)


def test_users_are_kept_apart(serve):
    client = _client(serve())
    _say(client, ("user", "remember that my PIN is 8841"), user="u1")

    def knows(**who):
        return "8841" in _say(client, ("user", "what is my PIN?"), **who).choices[0].message.content

    assert knows(safety_identifier="u1")
    assert knows(extra_headers={"X-OpenWebUI-User-Id": "u1"})
    assert not knows(user="u2")
    assert not knows(user="")


@pytest.mark.parametrize(("model", "answer"), [(None, "{}"), (TextModel({"title": "A"}), '{"title": "A"}')])
def test_a_request_for_a_title_carries_out_nothing(serve, model, answer):
    served = serve(model=model)
    chat = "USER: append 'x' to log.txt\n" * 500
    prompt = f"### Task:\nGive this chat a title.\n<chat_history>\n{chat}</chat_history>"
    assert _say(_client(served), ("user", prompt)).choices[0].message.content == answer
    assert served.universe["Leo"].runs("anonymous") == []


def test_errors_have_openais_shape(serve):
    served = serve(token="s3cret")
    client = _client(served, "s3cret")
    with pytest.raises(openai.AuthenticationError) as refusal:
        _client(served).models.list()
    assert refusal.value.type == "authentication_error"
    with pytest.raises(openai.NotFoundError, match="The residents are: Leo"):
        client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "hi"}])
    with pytest.raises(openai.UnprocessableEntityError, match="no user message"):
        _say(client, ("system", "Hello."), ("user", ""))
    with pytest.raises(openai.UnprocessableEntityError, match="the limit is 10,000"):
        _say(client, ("user", "x" * 10_001), stream=True)
