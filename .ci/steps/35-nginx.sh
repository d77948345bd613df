# Debian's nginx, before the participants' page. Naming it makes those tests fail rather than skip.
if [ ! -x /usr/sbin/nginx ]; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nginx-light >/dev/null
fi
export CONVERSATION_MEMORY_TEST_NGINX=/usr/sbin/nginx
