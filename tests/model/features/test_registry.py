import numpy as np
import pytest

from contrex_model.core.spans import Spans
from contrex_model.features import inputs, registry
from contrex_model.features.basis import GRAPH_BASES, Basis
from contrex_model.features.in_view import regions_in_view
from contrex_model.features.registry import Feature, Reason, features_of
from contrex_model.observations.flares import Flares
from contrex_model.observations.harp_noaa_links import HarpNoaaLinks
from contrex_model.observations.observations import Observations
from contrex_model.observations.records import Records
from contrex_model.serving.bundle import SHIPPED_PRIMARY, Bundle


@pytest.mark.parametrize("basis", GRAPH_BASES)
@pytest.mark.parametrize("kind", ["patch", "region", "disk"])
def test_shipped_graphs_take_what_the_registry_gives_them(kind, basis):
    bundle = Bundle.load(SHIPPED_PRIMARY)
    taken = [feature.name for feature in bundle.graphs[kind, basis].spec.features]
    assert sorted(taken) == sorted(features_of(kind, basis, bundle.manifest.targets))


def test_one_entry_has_a_feature_computed_trained_on_and_explained(monkeypatch):
    def source(view):
        return {"mcintosh_z": view.times + 0.5}

    entry = Feature("mcintosh_z", source, Reason.AGE, {"disk": [Basis.FULL]}, of_disk=True)
    for module in (registry, inputs):
        monkeypatch.setattr(module, "FEATURES", (*module.FEATURES, entry))
    nothing = Observations(Records.empty(), HarpNoaaLinks.empty(), Flares.empty(), Spans.empty())
    built = inputs.build_inputs(regions_in_view(nothing, np.array([7])), 1)
    assert built.disk_features["mcintosh_z"].tolist() == [7.5]
    assert [b for b in Basis if "mcintosh_z" in features_of("disk", b)] == [Basis.FULL]
    assert registry.available_features("disk")["mcintosh_z"].reason == Reason.AGE
