# The package must work away from the checkout, with no extras: from a built wheel, and from a git URL.
scratch=$(mktemp -d)
on_exit "rm -rf $scratch"
uv=$PWD/.venv/bin/uv
$uv build --quiet --out-dir "$scratch/dist"
for origin in "$scratch"/dist/*.whl "git+file://$PWD"; do
  rm -rf "$scratch/venv"
  $uv venv --quiet --python .venv/bin/python "$scratch/venv"
  $uv pip install --quiet --python "$scratch/venv/bin/python" "$origin"
  (
    cd "$scratch"
    venv/bin/conversation-memory demo >demo.txt
    grep -q '0 with truncation, 4 with memory' demo.txt
    venv/bin/python -c 'import conversation_memory_adapters.openai' 2>missing.txt && exit 1
    grep -q 'conversation-memory\[openai\]' missing.txt
  )
  echo "The demo runs when installed from ${origin##*/}."
done
