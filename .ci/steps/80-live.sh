# Tests against a real model, where the script that serves one lies beside the checkout.
serve=../shared/local-model/serve
if [ -f "$serve" ]; then
  port=$(.venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  bash "$serve" 360M "$port" >.cache/local-model.log 2>&1 &
  model=$!
  on_exit "kill $model 2>/dev/null"
  for _ in $(seq 420); do
    curl -sf "http://127.0.0.1:$port/health" >/dev/null && break
    kill -0 "$model" 2>/dev/null || { cat .cache/local-model.log; exit 1; }
    sleep 1
  done
  CONVERSATION_MEMORY_LIVE_URL=http://127.0.0.1:$port/v1 .venv/bin/pytest -q -m live
else
  echo "Skipped the live tests: $serve is not here."
fi
