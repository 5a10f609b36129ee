"""Find the claimed files that a task names, and whether it seems to change them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.cues import wording
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.document import Passage
from adjudge.modules.readiness.paths import is_glob, is_wide, normal_path
from adjudge.runtime.deadline import check_deadline
from adjudge.signatures.readiness import Task

_TOKEN = re.compile(r"[\w.@+\[*/\\-][\w.@+\[\]*/\\-]*")
_LOOKS_LIKE_A_PATH = re.compile(r"\w/|\w\\\w|\w\.[a-z]\w*$|^\.\w|^[A-Z]\w+file$")
_DIFF_HEADER = re.compile(r"(?:\+\+\+|---) (?:[ab]/)?(\S+)")
_LISTED_ON = re.compile(r"\W*(?:and|or)?\W*$")
_LONGEST_PATH = 300


def find_claimed(task: Task, passages: list[Passage], board: Board) -> list[Mention]:
    if not board.claims:
        return []
    claims = _Claims(board)
    best: dict[str, Mention] = {}
    forbidden = set()
    for passage in dict.fromkeys(passages):
        for mention in _in_prose(passage, claims) if passage.language is None else _in_code(passage, claims):
            check_deadline()
            mention.cues |= {f"section:{passage.section}", *(["scope_declared"] if task.scope else [])}
            if "file" in mention.cues and mention.cues & {"before:forbidden", "after:untouched"}:
                forbidden.add(mention.subject)
            if mention.subject not in best or mention.score > best[mention.subject].score:
                best[mention.subject] = mention
    for claim in forbidden:  # "Leave it alone" outweighs a vaguer mention, but not an order to edit it.
        if not best[claim].cues & {"before:changed_directly", "in_diff", "before:forbidden"}:
            best[claim].cues.add("after:untouched")
    return list(best.values())


class _Claims:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._by_path = {path: claim for claim, path in board.claimed_paths.items()}
        self._by_name: dict[str, list[str]] = {}
        for path in self._by_path:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)
        self._by_ending: dict[str, dict[str, list[str]]] = {}
        self._named: dict[str, list[tuple[str, set[str]]]] = {}
        self._seen: set[tuple[str, ...]] = set()

    def named_by(self, token: str) -> list[tuple[str, set[str]]]:
        check_deadline()
        if token not in self._named:
            self._named[token] = list(self._look_up(token))
        return self._named[token]

    def is_new(self, token: str, section: str, cues: set[str]) -> bool:
        """A folder named again in the same way says nothing more of its many claims."""
        key = token, section, *sorted(cues)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _ending_in(self, path: str) -> list[str]:
        name = path.rpartition("/")[2]
        if name not in self._by_ending:
            endings = self._by_ending[name] = {}
            for claimed in self._by_name.get(name, ()):
                for slash in re.finditer("/", claimed):
                    endings.setdefault(claimed[slash.end() :], []).append(claimed)
        return self._by_ending[name].get(path, [])

    def _look_up(self, token: str) -> Iterator[tuple[str, set[str]]]:
        path = normal_path(token)
        parents = [path[: slash.start()] for slash in re.finditer("/", path)]
        yield from ((self._by_path[each], {"file"}) for each in (path, *parents) if each in self._by_path)
        yield from ((self._by_path[each], {"file", "partial_path"}) for each in self._ending_in(path))
        if "/" in token and (is_glob(path) or "." not in path.rpartition("/")[2]):
            yield from ((claim, {"folder"}) for claim in self._board.claims_within([path]))
        else:
            claims, paths = sorted(self._board.claims_within([path])), self._board.claimed_paths
            yield from ((claim, {"file"}) for claim in claims if is_wide(paths[claim]))

    def paths_in(self, text: str) -> list[tuple[int, int, str]]:
        found = []
        for match in _TOKEN.finditer(text):
            token = (
                match[0].rstrip(".").removeprefix("**").removesuffix("**" if "/**" not in match[0] else "")
            )
            token = token.strip("[]") if token.count("[") != token.count("]") or token[:1] == "[" else token
            is_path = _LOOKS_LIKE_A_PATH.search(token) or (token in self._by_name and token[:1].isupper())
            if is_path and len(token) <= _LONGEST_PATH and token.count("/") < 40:
                found.append((match.start(), match.end(), token))
        return found


def _in_prose(passage: Passage, claims: _Claims) -> Iterator[Mention]:
    text = passage.text.replace("`", "").replace("’", "'")
    paths = claims.paths_in(text)
    for index, (_, _, token) in enumerate(paths):
        if not (named := claims.named_by(token)):
            continue
        # Files listed together share the words before the first and after the last.
        first = last = index
        while first > 0 and _LISTED_ON.match(text[paths[first - 1][1] : paths[first][0]]):
            first -= 1
        while last + 1 < len(paths) and _LISTED_ON.match(text[paths[last][1] : paths[last + 1][0]]):
            last += 1
        before = text[paths[first - 1][1] if first else 0 : paths[first][0]].rpartition(";")[2]
        after = text[paths[last][1] : paths[last + 1][0] if last + 1 < len(paths) else None]
        if last + 1 < len(paths):  # The words that lead up to the next file are about that one.
            after = re.split(r"[;,]| and | but | then ", after)[0]
        found = wording.matching("before", wording.FILE_BEFORE, before) | wording.matching(
            "after", wording.FILE_AFTER, after
        )
        found |= wording.matching("sentence", wording.FILE_SENTENCE, before + after)
        for claim, kind in named if claims.is_new(token, passage.section, found) else ():
            yield Mention(claim, True, passage.text, before, after, found | kind, token)


def _in_code(passage: Passage, claims: _Claims) -> Iterator[Mention]:
    for number, line in enumerate(passage.text.splitlines()):
        header = _DIFF_HEADER.match(line)
        is_caption = number == 0 and re.match(r"\s*(?://|#|/\*|--|<!--) ", line)
        where = "in_diff" if header else "code_caption" if is_caption else "in_code"
        for token in [header[1]] if header else [token for _, _, token in claims.paths_in(line)]:
            is_new = claims.is_new(token, passage.section, {where})
            for claim, kind in claims.named_by(token[:_LONGEST_PATH]) if is_new else ():
                yield Mention(claim, True, line, cues={where, *kind}, written=token)
