"""Pretrained files, from a folder that the user filled or else from the model hub."""

from dataclasses import dataclass
from pathlib import Path

from sqlparley.errors import ModelError
from sqlparley.folders import cache_folder

REACH_SECONDS = 60


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def fetch(self) -> Path:
        """The folder that holds the files. If all are on disk, no download is called, since even
        one that finds its file may send a request."""
        folder = cache_folder() / self.name
        if all((folder / file).is_file() for file in self.files):
            return folder

        import httpx2
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from huggingface_hub import try_to_load_from_cache as cached

        name, revision = self.repository, self.revision
        paths = [cached(name, file, revision=revision) for file in self.files]
        try:
            if not all(isinstance(path, str) for path in paths):
                # A download retries for half a minute; one request tells at once if we are offline.
                url = hf_hub_url(name, self.files[0], revision=revision)
                get_hf_file_metadata(url, timeout=REACH_SECONDS)
                paths = [hf_hub_download(name, file, revision=revision) for file in self.files]
        except (OSError, httpx2.HTTPError) as error:
            raise ModelError(
                f"{self.name} is not on this machine, and fetching it failed "
                f"({type(error).__name__}). Try again online, or put {', '.join(self.files)} from "
                f"https://huggingface.co/{self.repository}/tree/{self.revision} into {folder}"
            ) from None
        return Path(str(paths[0])).parents[self.files[0].count("/")]
