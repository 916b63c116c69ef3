import pytest

from samesay_workers.starting import cpu_quota

V1 = "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({V1[0]: "-1\n", V1[1]: "100000\n"}, None),
        ({V1[0]: "50000\n", V1[1]: "100000\n"}, 1),
    ],
)
def test_a_containers_cpu_quota_is_read_in_whole_cores(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert cpu_quota(tmp_path) == cores
