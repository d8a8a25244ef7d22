import pickle

import pytest

from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.files import filesystem, read_text


def test_plain_paths_are_literal_and_file_uris_are_decoded(tmp_path, monkeypatch):
    path = tmp_path / "a b%20[1].txt"
    path.write_text("x")
    monkeypatch.chdir(tmp_path)
    assert filesystem(path.name)[1] == filesystem(path.as_uri())[1] == str(path)
    assert read_text(path.name) == "x"


@pytest.mark.parametrize("scheme", ["s3", "s3a"])
def test_s3_settings_travel_in_the_pickle(scheme, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    monkeypatch.setenv("AWS_REGION", "eu-north-1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://store.invalid")
    system, path = filesystem(f"{scheme}://bucket/a b%20/")
    assert path == "bucket/a b%20"
    sent = pickle.dumps(system)
    assert all(setting in sent for setting in [b"secret", b"eu-north-1", b"store.invalid"])


def test_bom_and_line_ends_are_normalised(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfa\r\nb\rc\n")
    assert read_text(tmp_path / "a") == "a\nb\nc\n"


def test_faults_name_the_file_and_the_remedy(tmp_path):
    (tmp_path / "latin").write_bytes(b"a\nda\xdf\n")
    with pytest.raises(AnalogiesError, match=r"latin, line 2: .* save the file as UTF-8"):
        read_text(tmp_path / "latin")
    with pytest.raises(AnalogiesError, match="absent: no such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(AnalogiesError, match="cannot be read"):
        read_text(tmp_path)
    with pytest.raises(AnalogiesError, match="cannot be reached"):
        filesystem("nonsense://a/b")
