"""What no production profile can be built with."""

from dataclasses import replace

import pytest

from lutlock_driver.commands import Profile
from lutlock_fpga.papers.units import UNITS
from lutlock_fpga.profiles import BUILDS, VariableTimeError

NODSP = BUILDS[Profile.NODSP]


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_a_unit_is_refused_just_if_its_latency_varies(unit):
    datapath = (*NODSP.datapath, f"../papers/{unit.module}")
    if unit.constant_time:
        assert replace(NODSP, datapath=datapath).datapath == datapath
    else:
        with pytest.raises(VariableTimeError, match=unit.module):
            replace(NODSP, datapath=datapath)
