from tests.release_1.surface import output_of


def test_a_library_program():
    assert output_of("tests.release_2.library_program", {}) == [
        *("Be brief.", "Data is tagged demo.", ""),
        "user: [name=Ada] Book it.",
        *("assistant: Booking.", '[tool_call id=c1 name=book] {"seat":"1A"}'),
        "tool: [tool_result id=c1 error]",
        '<ibex_memory nonce="demo" id="c1" category="tool_result">',
        *("Seats &lt; 1", "</ibex_memory>", ""),
        *('<ibex_memory nonce="demo" id="1">', "Aisle &gt; window", "</ibex_memory>", ""),
        '{"name":"book"}',
        "['directive', 'history', 'memories', 'tools'] True",
        "10 30 1",
        "user: When?",
    ]


def test_a_client_program(served):
    assert output_of("tests.release_2.client_program", served.settings) == [
        "user: é",
        *('<ibex_memory nonce="demo" id="1">', "Aisle", "</ibex_memory>"),
        "''",
        'Blocks tagged ibex_memory with nonce="demo"',
        "{'id': '00000000-0000-0000-0000-000000000007', 'day': '2026-01-02', 'tags': ['a', 'b']}",
        "turn-7",
        "assistant: [name=Ada] [tool_call id=c1 name=book] {}",
        "tool: [tool_result id=c1 error]",
        '<ibex_memory nonce="demo" id="c1" category="tool_result">',
        *("Sold out.", "</ibex_memory>"),
        "invalid_request 8",
        *("True", "True"),
    ]
