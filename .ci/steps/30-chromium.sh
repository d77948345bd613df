# Debian's Chromium, for the inspector's browser tests. Naming it makes them fail rather than skip.
if ! command -v chromium >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    chromium fonts-dejavu-core >/dev/null
fi
CONVERSATION_MEMORY_TEST_CHROMIUM=$(command -v chromium)
export CONVERSATION_MEMORY_TEST_CHROMIUM
