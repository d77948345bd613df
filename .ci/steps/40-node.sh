# OpenAI's own Node client, which the tests run through the proxy.
if ! command -v npm >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq nodejs npm >/dev/null
fi
npm install --prefix .cache/node --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel error openai@6.49.0
