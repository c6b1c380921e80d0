"""The parts of X's answers that the pack reads."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from .text import restored

Id = Annotated[str, Field(pattern=r"^(?:[0-9]{1,18}|[1-8][0-9]{18})$")]


class User(BaseModel):
    id: Id
    username: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,50}$")]


class _Link(BaseModel):
    url: str
    expanded_url: str | None = None


class _Entities(BaseModel):
    urls: list[_Link] = []


class _Reference(BaseModel):
    type: str
    id: Id


class Post(BaseModel):
    id: Id
    text: str
    author_id: Id | None = None
    edit_history_tweet_ids: list[Id] = []
    entities: _Entities = _Entities()
    referenced_tweets: list[_Reference] = []
    public_metrics: dict[str, int] = {}

    @property
    def parent(self) -> str:
        return next((other.id for other in self.referenced_tweets if other.type == "replied_to"), "")

    @property
    def written(self) -> str:
        return restored(self.text, {link.url: link.expanded_url or link.url for link in self.entities.urls})


class Me(BaseModel):
    data: User


class Created(BaseModel):
    data: Post


class _Meta(BaseModel):
    result_count: int
    next_token: str | None = None


class _Includes(BaseModel):
    users: list[User] = []


class Page(BaseModel):
    """`meta` is required: X also answers 200 with only `errors`, which must not pass for an empty timeline."""

    meta: _Meta
    data: list[Post] = []
    includes: _Includes = _Includes()
    errors: list[object] = []

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.meta.result_count and not self.data:
            raise ValueError("its posts are missing")
        return self
