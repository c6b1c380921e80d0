"""What a run reads from X: mentions and metrics. Either can fail without the other."""

from dataclasses import dataclass, field

from . import limits
from .answers import Post
from .api import Api, Trouble
from .mentions import Mentions
from .wording import quoted, section

_METRICS = {
    "impression_count": "views",
    "like_count": "likes",
    "retweet_count": "reposts",
    "reply_count": "replies",
    "quote_count": "quotes",
    "bookmark_count": "bookmarks",
}


@dataclass
class Reading:
    sections: list[str] = field(default_factory=list)
    mentions: int = 0
    troubles: list[Trouble] = field(default_factory=list)


def read(api: Api, mentions: Mentions, last_completed_at: str) -> Reading:
    reading = Reading()
    try:
        posts = api.own_posts(max_results=limits.MEASURED_POSTS).data
        reading.sections += section("Latest posts:", [_measured(post) for post in posts])
    except Trouble as trouble:
        reading.troubles.append(trouble)
        reading.sections.append(f"Metrics were not read. {trouble} {trouble.advice}")
    try:
        mentions.fetch(api)
        nothing = ["No new mentions."]
    except Trouble as trouble:
        reading.troubles.append(trouble)
        reading.sections.append(f"Mentions were not all read. {trouble} {trouble.advice}")
        nothing = []
    lines, more = mentions.offer(last_completed_at)
    heading = f"New mentions, in their authors' words ({len(lines)}{f'; {more} more in the next run' * bool(more)}):"
    reading.sections += section(heading, lines) or nothing
    reading.mentions = len(lines)
    return reading


def _measured(post: Post) -> str:
    counts = [f"{word} {post.public_metrics[key]:,}" for key, word in _METRICS.items() if key in post.public_metrics]
    return f"{post.id} {quoted(post.written, 60)}: {', '.join(counts)}"
