from contrex_model.backtest.sweep import library_versions


def test_of_two_installed_copies_the_version_is_of_the_one_that_is_imported(monkeypatch, tmp_path):
    installed = tmp_path / "numpy-99.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: numpy\nVersion: 99.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert library_versions.__wrapped__()["numpy"] == "99.0"
