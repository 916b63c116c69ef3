"""The models that requests may name. A request can never name a path or a URL."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from samesay.checks import quote
from samesay.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError
from samesay.types import ModelInfo
from samesay_models.bundle import Kind, is_bundle
from samesay_models.errors import BundleError
from samesay_search.records import ModelRef
from samesay_server.models.copies import remove_unused_copies
from samesay_server.models.loading import LoadedModel, load_model
from samesay_server.models.once import Once
from samesay_server.models.roles import ENCODER_ROLES, ROLES
from samesay_workers.errors import WorkerError
from samesay_workers.pool import Pool

_DESCRIPTIONS: dict[Kind, str] = {"encoder": "an encoder", "pair": "a pair model"}


class UnknownModelError(NotFoundError):
    """Its message names every model, which a limited key must not see."""

    def __init__(self, field: str, name: str, known: Iterable[str]) -> None:
        super().__init__(
            f"{field} {quote(name)} is not registered; the models are {', '.join(sorted(known))}. "
            "Register one with `serve --model NAME=SOURCE`"
        )
        self.field, self.name = field, name


class ModelRegistry:
    def __init__(
        self, registered: Mapping[str, str], bundles: Path, pool: Pool, cache: Path
    ) -> None:
        """Each bundle in the folder `bundles` is registered too, whenever it is put there."""
        self._bundles = bundles
        self._copies = bundles.with_name("served")
        roles = {role: str(bundles / role) for role in ROLES if is_bundle(bundles / role)}
        self._registered = registered = {**roles, **registered}
        self._pool = pool
        self._cache = cache
        built_in = {role: source for role, (_, source) in ROLES.items() if source}
        self._sources = {Path(source).name: source for source in built_in.values()}
        self._sources |= registered
        self._aliases = {
            role: Path(source).name for role, source in built_in.items() if role not in registered
        }
        if "embedding" in registered:
            unset = (role for role in ENCODER_ROLES.values() if role not in registered)
            self._aliases |= dict.fromkeys(unset, "embedding")
        self.default_for_ssf = "ssf" if "ssf" in registered else "embedding"
        self._once: Once[LoadedModel] = Once()

    async def load_registered(self) -> None:
        """Loads the operator's models now, so that a bad one stops the start."""
        self._register_new_bundles()
        remove_unused_copies(self._copies, self._sources)
        for name in self._registered:
            await self._load(name)
            if name in ROLES:
                await self.named(name, ROLES[name].kind, "model")

    async def named(self, name: str, kind: Kind | None, field: str) -> LoadedModel:
        resolved = self._aliases.get(name, name)
        if resolved not in self._sources:
            self._register_new_bundles()
        if resolved in ROLES and resolved not in self._sources:
            raise FailedPreconditionError(
                f"{name} has no model yet. Train one with `samesay train {name} --pairs FILE "
                f"--out DIR`, and serve it with `--model {name}=DIR`"
            )
        if resolved not in self._sources:
            raise UnknownModelError(field, name, self._sources)
        model = await self._load(resolved)
        if kind and model.manifest.kind != kind:
            raise InvalidArgumentError(
                f"{field} {name!r} is {_DESCRIPTIONS[model.manifest.kind]}, "
                f"and {_DESCRIPTIONS[kind]} is needed"
            )
        return model

    async def recorded(self, ref: ModelRef) -> LoadedModel:
        """The model with this fingerprint, under whatever name it now has."""
        model, cause = self._with_fingerprint(ref), ""
        if model is None:
            self._register_new_bundles()
        if model is None and ref.name in self._sources:
            await self._load(ref.name)
            model = self._with_fingerprint(ref)
            if model is None and not Path(self._sources[ref.name]).expanduser().is_dir():
                try:  # the model is on the hub, and has changed since the collection was made
                    await self._load(ref.name, ref.fingerprint)
                except FailedPreconditionError as error:
                    cause = f" ({error.__cause__})"
                model = self._with_fingerprint(ref)
        if model is None:
            raise FailedPreconditionError(
                f"the collection uses the model {ref.name!r} with fingerprint {ref.fingerprint}, "
                f"which this server lacks{cause}; start it with --model {ref.name}=SOURCE"
            )
        return model

    def describe(self) -> list[ModelInfo]:
        self._register_new_bundles()
        return [_describe(name, self._once.done.get(name)) for name in sorted(self._sources)]

    async def describe_one(self, name: str) -> ModelInfo:
        model = await self.named(name, None, "model")
        return _describe(model.name, model)

    def is_built_in(self, model: LoadedModel) -> bool:
        return any(model.manifest.source == source for _, source in ROLES.values())

    def _register_new_bundles(self) -> None:
        for folder in filter(is_bundle, self._bundles.glob("[!.]*")):
            self._sources.setdefault(folder.name, str(folder))

    def _with_fingerprint(self, ref: ModelRef) -> LoadedModel | None:
        models = self._once.done.values()
        return next((m for m in models if m.manifest.fingerprint == ref.fingerprint), None)

    async def _load(self, name: str, fingerprint: str = "") -> LoadedModel:
        key = f"{name}@{fingerprint}" if fingerprint else name
        source, home = self._sources[name], self._copies / key
        try:
            return await self._once.get(
                key, lambda: load_model(name, source, self._pool, self._cache, home, fingerprint)
            )
        except (BundleError, WorkerError, OSError) as error:
            raise FailedPreconditionError(f"model {name!r} can't be loaded: {error}") from error


def _describe(name: str, model: LoadedModel | None) -> ModelInfo:
    if model is None:
        return ModelInfo(name, loaded=False)
    manifest = model.manifest
    return ModelInfo(
        name, True, manifest.kind, manifest.precision, manifest.fingerprint, manifest.max_tokens
    )
