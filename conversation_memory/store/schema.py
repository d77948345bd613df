"""The tables of the current format. Changing them takes a migration, see `migrations.py`.

Free text is kept as JSON, which can carry what PostgreSQL's text cannot, such as a NUL.
"""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, Text

TABLES = MetaData()


def _owner(*, primary_key: bool) -> Column[str]:
    owner = ForeignKey("cm_conversations.uid", ondelete="CASCADE")
    return Column("conversation", Text, owner, primary_key=primary_key)


# One row per migration applied. This table alone must keep its shape in every format.
versions = Table(
    "cm_versions",
    TABLES,
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("applied", Text, nullable=False),
)

# The salt, fingerprints of withdrawn interviews, erasures whose rewrite is still due, and files of links.
settings = Table(
    "cm_settings",
    TABLES,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

conversations = Table(
    "cm_conversations",
    TABLES,
    Column("uid", Text, primary_key=True),  # random: an id that is erased and used again gets another
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("system", Text, nullable=False),
    Column("metadata", Text, nullable=False),
    Column("created", Text, nullable=False),
    Column("updated", Text, nullable=False),
    Column("ended", Text),
    Column("length", Integer, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("follow_ups", Integer, nullable=False),
    Column("revision", Integer, nullable=False),  # rises whenever stored messages are rewritten
    Column("last_hash", Text, nullable=False),
    Column("key_id", Text, nullable=False),  # empty unless the hashes are keyed
    Column("seal", Text, nullable=False),
)

messages = Table(
    "cm_messages",
    TABLES,
    _owner(primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("part", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("details", Text, nullable=False),
    Column("stored", Text, nullable=False),
    Column("request", Text),  # the salted hash of the caller's key
    Column("redacted", Boolean, nullable=False),
    Column("hash", Text, nullable=False),
    Index("cm_messages_request", "conversation", "request", unique=True),
)

# The condenser's judgements, one row for each message that it has read or marked.
lines = Table(
    "cm_lines",
    TABLES,
    Column("source", Text, primary_key=True),  # salted hashes of the message's words, and of its place
    _owner(primary_key=False),
    Column("speech_field", Text),
    Column("spans", Text, nullable=False),
    Column("expires", BigInteger),  # seconds since 1970; only lines outside a conversation expire
    Index("cm_lines_conversation", "conversation"),
    Index("cm_lines_expires", "expires"),
)

tiers = Table(
    "cm_tiers",
    TABLES,
    _owner(primary_key=True),
    Column("tier", Text, primary_key=True),
    Column("period", Text, primary_key=True),
    Column("basis", Text, nullable=False),  # a hash of all that the row was made from
    Column("lines", Text, nullable=False),
    Column("seal", Text, nullable=False),
)

# It outlives the interview, and so has no foreign key.
participants = Table(
    "cm_participants",
    TABLES,
    Column("interview", Text, primary_key=True),  # the id that their conversation has, or will have
    Column("study", Text, nullable=False),
    Column("link", Text),  # the salted hash of the link's token
    Column("outcome", Text),  # "declined" or "withdrawn"
    Column("updated", Text, nullable=False),
    Index("cm_participants_study", "study"),
    Index("cm_participants_link", "link", unique=True),
)
