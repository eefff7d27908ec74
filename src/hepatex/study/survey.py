"""The work on single cases: read, note the facts, describe. Parallel and cached."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from hepatex.core.cohort import Case
from hepatex.core.description import Describer, Needs
from hepatex.core.errors import InputError, NothingToScore
from hepatex.core.facts import Facts
from hepatex.core.image import Region
from hepatex.imaging.facts import note_facts
from hepatex.io.files import shown
from hepatex.io.formats import files_of
from hepatex.io.regions import read_regions
from hepatex.study.cache import Cache, file_hash, fingerprint
from hepatex.study.descriptions import Held, from_entry, is_whole, to_entry
from hepatex.study.workshop import Workshop

MOST_ROWS_A_BATCH = 32


@dataclass(kw_only=True)
class Surveyed:
    """What became of one case."""

    case: Case
    content: str = ""  # a hash of its files and of the region's place in them
    facts: Facts | None = None
    description: Held | None = None
    seconds: float = 0.0  # spent describing it
    problem: str | None = None
    nothing_to_score: str | None = None


@dataclass(frozen=True)
class Survey:
    """What to find out about each case."""

    needs: Needs
    describer: Describer[Any] | None = None
    wants_facts: bool = True

    def of(self, cases: Sequence[Case], workshop: Workshop, title: str) -> Iterator[Surveyed]:
        calls = [functools.partial(self._work, batch, workshop.cache) for batch in batches(cases)]
        return (surveyed for batch in workshop.do(title, calls) for surveyed in batch)

    def _work(self, cases: Sequence[Case], cache: Cache) -> list[Surveyed]:
        hash_of = functools.cache(_hash_source)
        batch = [_identify(case, hash_of) for case in cases]
        todo = [each for each in batch if each.problem is None and not self._recall(each, cache)]
        regions = read_regions([each.case for each in todo], self.needs)
        for surveyed, region in zip(todo, regions, strict=True):
            if isinstance(region, InputError):
                surveyed.problem = str(region)
            else:
                self._examine(surveyed, region, cache)
        return batch

    def _recall(self, surveyed: Surveyed, cache: Cache) -> bool:
        """Fill in what the cache has, and say whether that was everything."""
        if self.wants_facts:
            if (facts := cache.get(self._facts_key(surveyed, cache))) is None:
                return False
            surveyed.facts = Facts(**facts)
        if self.describer is not None:
            key = self._description_key(self.describer, surveyed, cache)
            if (entry := cache.get(key)) is None or not is_whole(entry, cache, key):
                return False
            _unpack(entry, surveyed, cache, key)
        return True

    def _examine(self, surveyed: Surveyed, region: Region, cache: Cache) -> None:
        if self.wants_facts and surveyed.facts is None:
            surveyed.facts = note_facts(region)
            cache.put(self._facts_key(surveyed, cache), vars(surveyed.facts))
        if self.describer is None:
            return
        key = self._description_key(self.describer, surveyed, cache)
        start = time.perf_counter()
        try:
            entry = to_entry(self.describer.describe(region), cache, key)
        except NothingToScore as reason:
            entry = {"nothing_to_score": str(reason)}
        except InputError as error:
            surveyed.problem = f"{image_of(surveyed.case)}: {error}"
            return
        entry["seconds"] = time.perf_counter() - start
        cache.put(key, entry)
        _unpack(entry, surveyed, cache, key)

    def _facts_key(self, surveyed: Surveyed, cache: Cache) -> str:
        return cache.key(surveyed.content, self.needs)

    def _description_key(self, describer: Describer[Any], surveyed: Surveyed, cache: Cache) -> str:
        return cache.key(surveyed.content, self.needs, describer.description_key())


def by_scan(cases: Sequence[Case]) -> list[list[Case]]:
    """The cases of each scan together, in the order that reads each file once."""

    def scan(case: Case) -> tuple[str, str]:
        return str(case.image), str(case.series)

    ordered = sorted(cases, key=lambda case: (scan(case), str(case.mask), str(case.mask_label)))
    return [list(rows) for _, rows in groupby(ordered, scan)]


def read_again(cases: Sequence[Case], needs: Needs) -> Iterator[Region]:
    """The regions of cases that were read before, so that a failure now stops the command."""
    for region in read_regions(cases, needs):
        if isinstance(region, InputError):
            raise region
        yield region


def read_region(case: Case, needs: Needs) -> Region:
    (region,) = read_again([case], needs)
    return region


def batches(cases: Sequence[Case]) -> list[list[Case]]:
    size = min(max(len(cases) // 64, 1), MOST_ROWS_A_BATCH)
    batches: list[list[Case]] = []
    for rows in by_scan(cases):
        if batches and len(batches[-1]) < size:
            batches[-1] += rows
        else:
            batches.append(rows)
    return batches


def image_of(case: Case) -> str:
    return "" if case.image is None else shown(case.image)


def _identify(case: Case, hash_of: Callable[[Path], str]) -> Surveyed:
    try:
        sources = [path and hash_of(path) for path in (case.image, case.mask)]
    except InputError as error:
        return Surveyed(case=case, problem=str(error))
    except OSError as error:
        return Surveyed(case=case, problem=f"cannot read {error.filename}: {error.strerror}")
    place = replace(
        case, row=0, name="", image=None, patient=None, label=None, mask=None, centre=None, extra={}
    )
    return Surveyed(case=case, content=fingerprint(sources, place))


def _hash_source(path: Path) -> str:
    # Names count too: they give a file's format, and pair a folder of masks with its scan.
    return fingerprint([(file.name, file_hash(file)) for file in files_of(path)])


def _unpack(entry: dict[str, Any], surveyed: Surveyed, cache: Cache, key: str) -> None:
    surveyed.seconds = entry["seconds"]
    surveyed.nothing_to_score = entry.get("nothing_to_score")
    if surveyed.nothing_to_score is None:
        surveyed.description = from_entry(entry, cache, key)
