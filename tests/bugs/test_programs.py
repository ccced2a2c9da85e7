"""Programs in the styles of many textbooks: each translation is the model that JAGS compiles."""

import pkgutil

import pytest

from cookbook import bugs
from cookbook.bugs.translation import Translation
from tests.bugs.examples import PROGRAMS, data_of
from tests.bugs.jags import disagreements, needs_jags


@needs_jags
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_node_and_the_joint_density_are_those_of_jags(name):
    translation = Translation(PROGRAMS[name], data_of(name))
    assert disagreements(translation, PROGRAMS[name].read_text()) == []


@needs_jags
@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [("rho * x[t - 1]", "rho * x[1]", "m[3] is"), ("dgamma(3, 1)", "dgamma(3, 2)", "densities")],
)
def test_a_wrong_translation_is_caught(right, wrong, complaint):
    program = PROGRAMS["level"].read_text()
    translation = Translation(program.replace(right, wrong), data_of("level"))
    assert complaint in " ".join(disagreements(translation, program))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_script_does_not_grow_with_the_data(name):
    small, large = (bugs.translate(PROGRAMS[name], data_of(name, n)) for n in (12, 120))
    assert len(large) < len(small) + 50
    assert max(map(len, large.splitlines())) <= 100


def test_no_module_hides_a_function_that_a_script_calls():
    assert not {x.name for x in pkgutil.iter_modules(bugs.__path__)} & set(bugs.__all__)
