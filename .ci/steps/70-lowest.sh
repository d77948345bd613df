# The lowest versions that pyproject.toml allows must work. The frameworks are left out: they would raise them.
lowest=$(mktemp -d)
on_exit "rm -rf $lowest"
uv=$PWD/.venv/bin/uv
$uv venv --quiet --python .venv/bin/python "$lowest"
$uv pip compile --quiet --python "$lowest/bin/python" --resolution lowest-direct pyproject.toml \
  --extra openai --extra postgres --extra proxy --output-file "$lowest/pins.txt" >/dev/null
$uv pip install --quiet --python "$lowest/bin/python" --requirement "$lowest/pins.txt" --editable . \
  pytest pytest-asyncio pytest-timeout hypothesis
"$lowest/bin/conversation-memory" serve --help >/dev/null
"$lowest/bin/pytest" -q -p no:cacheprovider tests/cli/test_chat_and_demo.py tests/formats/test_counting.py \
  tests/store/test_silence.py tests/proxy/test_memory.py tests/test_docs.py -k 'not links and not reports.md'
