# A throwaway PostgreSQL on loopback, for the store's contract suite.
postgres_programs() { dirname "$(ls /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -1 | grep . || command -v initdb)"; }

if [ ! -x "$(postgres_programs)/initdb" ]; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql >/dev/null
fi

postgres_bin=$(postgres_programs)
postgres_home=$(mktemp -d /tmp/conversation-memory-postgres.XXXXXX)
postgres_port=$(.venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
as_postgres=
if [ "$(id -u)" = 0 ]; then # the server refuses to run as root
  chown nobody "$postgres_home"
  as_postgres="runuser -u nobody --"
fi
on_exit "(cd / && $as_postgres '$postgres_bin/pg_ctl' -D '$postgres_home/data' -m immediate -s stop); rm -rf '$postgres_home'"
(
  cd "$postgres_home"
  $as_postgres "$postgres_bin/initdb" -D data -U test -A trust -E UTF8 --no-locale --no-sync >/dev/null
  $as_postgres "$postgres_bin/pg_ctl" -D data -l log -s -w start \
    -o "-h 127.0.0.1 -p $postgres_port -k $postgres_home" || { cat log; exit 1; }
)
export CONVERSATION_MEMORY_TEST_POSTGRES=postgresql://test@127.0.0.1:$postgres_port/postgres
