import av
import numpy as np

from calibration.coverage import at_height, person_pixels
from models.data.positions import read_positions
from models.data.synthetic.lobby import film_lobby
from models.data.synthetic.scenes import SceneGenerator
from service.demo import SCENE
from service.site.site import load_site


def test_the_bundled_scene_is_small_and_loops_without_a_jump():
    assert sum(path.stat().st_size for path in SCENE.iterdir()) <= 5_000_000
    site, truth = load_site(SCENE / "site.yaml"), read_positions(SCENE / "truth.csv")
    positions = np.concatenate([frame.positions for frame in truth])
    assert np.abs(truth[0].positions - truth[-1].positions).max() < 0.2
    assert all(5 <= len(frame) <= 9 for frame in truth)
    for source in site.sources:
        with av.open(source.location) as video:
            assert video.streams.video[0].frames == len(truth)
        camera = site.rig.cameras[source.id]
        assert camera.sees(at_height(positions, 1)).mean() > 0.9
        assert person_pixels(camera, positions).min() >= 60


def test_the_bundled_truth_is_the_lobby_that_renders(data):
    sample = next(film_lobby(SceneGenerator(data, "validation"), 10))
    truth = read_positions(SCENE / "truth.csv")[0]
    inside = sample.positions[sample.rig.contains(sample.positions)]
    np.testing.assert_allclose(inside, truth.positions, atol=0.05)
