import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from calibration.camera import Camera
from calibration.coverage import person_pixels
from calibration.errors import UserError
from calibration.lenses import FisheyeLens, PinholeLens, TsaiLens
from calibration.rig import Rig
from models.data.synthetic.assets import Assets
from models.data.synthetic.chance import Chance
from models.data.synthetic.crowds import CLOSEST
from models.data.synthetic.rigs import MOST_PIXELS, miscalibrated, random_rig
from models.data.synthetic.scenes import Conditions, SceneGenerator

AREA = shapely.box(0, 0, 7, 7)


@pytest.fixture(scope="module")
def generator(data):
    return SceneGenerator(data, "validation")


def rig_with(lens, position=(-1.0, -1.0, 3.5), focal=190, size=(320, 240), walls=()):
    camera = Camera.looking_at(np.array(position), np.array([3.5, 3.5, 0]), focal, size, lens)
    return Rig({"only": camera}, AREA, walls)


@pytest.mark.parametrize(
    "rig",
    [
        rig_with(PinholeLens()),
        rig_with(PinholeLens((-0.3, 0.08, 0.01, -0.01))),
        rig_with(TsaiLens(0.5)),
        rig_with(FisheyeLens((0.02, 0, 0, 0)), position=(3.0, 3.0, 3.5), focal=100),
    ],
    ids=["pinhole", "barrel", "tsai", "fisheye"],
)
def test_positions_land_on_their_silhouettes(generator, rig):
    camera, errors = rig.cameras["only"], []
    for seed in range(5):
        sample = generator.sample(seed, Conditions(people=5, exact=True), rig)
        labels = sample.silhouettes["only"]
        for row, (position, height) in enumerate(
            zip(sample.positions, sample.heights, strict=True)
        ):
            rows, columns = np.nonzero(labels.person == row)
            spine = camera.project(np.linspace([*position, 0], [*position, height], 50))[0]
            if camera.contains(spine).all():
                miss = np.hypot(*(spine - [columns.mean(), rows.mean()]).T).min()
                errors.append(miss / person_pixels(camera, position) * 1.7)
    assert len(errors) > 12
    assert np.median(errors) < 0.04
    assert np.percentile(errors, 90) < 0.15


def test_a_mirrored_camera_sees_the_mirrored_scene(generator):
    rig = rig_with(PinholeLens())
    flipped = rig.cameras["only"].warped(np.array([[-1.0, 0, 319], [0, 1, 0]]), (320, 240))
    plain, mirrored = (
        generator.sample(0, Conditions(people=8), given).silhouettes["only"].part
        for given in (rig, Rig({"only": flipped}, AREA))
    )
    assert (plain != mirrored[:, ::-1]).sum() < 0.02 * (plain > 0).sum()


def test_a_seed_fixes_the_sample_whatever_came_before(data, generator):
    first, fresh = generator.sample(3), SceneGenerator(data, "validation")
    fresh.sample(4)
    for again in fresh.sample(3), generator.sample(3):
        np.testing.assert_array_equal(first.identities, again.identities)
        for name, picture in first.pictures.items():
            np.testing.assert_array_equal(picture, again.pictures[name])


def test_samples_are_consistent(generator):
    for seed in range(12):
        sample = generator.sample(seed)
        shown = set()
        for name, camera in sample.rig.cameras.items():
            labels = sample.silhouettes[name]
            assert sample.pictures[name].shape == (*camera.image_size[::-1], 3)
            assert labels.person.shape == labels.part.shape == camera.image_size[::-1]
            assert set(np.unique(labels.part[labels.person >= 0])) <= {1, 2, 3, 4, 5}
            shown |= set(np.unique(labels.person[labels.person >= 0]))
        assert shown == set(range(len(sample.positions)))
        assert len(set(sample.identities)) == len(sample.heights) == len(sample.positions)
        assert (sample.identities < generator.identity_count).all()
        assert (pdist(sample.positions) >= CLOSEST).all()


def test_people_behind_a_wall_are_not_labelled(generator):
    rig = rig_with(PinholeLens(), (-1.0, 3.5, 2.0), walls=(np.array([[3.0, -9], [3, 16]]),))
    samples = list(generator.sequence(0, 2, 1, Conditions(people=12), rig))
    assert all((sample.positions[:, 0] < 3).all() for sample in samples)
    assert any((sample.unsure[:, 0] > 3).any() for sample in samples)


def test_conditions_are_kept(generator):
    conditions = Conditions(3, "eye_level", person_pixels=60, light="monochrome", people=0)
    sample = generator.sample(0, conditions)
    assert len(sample.pictures) == 3
    assert len(sample.positions) == len(sample.unsure) == 0
    middle = np.array(sample.rig.area.centroid.coords[0])
    for name, camera in sample.rig.cameras.items():
        assert camera.position[2] <= 2.5
        assert person_pixels(camera, middle) == pytest.approx(60, abs=1)
        assert np.ptp(sample.pictures[name], axis=-1).max() == 0


def test_random_rigs_keep_to_the_pixel_budget():
    rigs = [random_rig(Chance(seed), Conditions()) for seed in range(300)]
    sizes = [np.array([camera.image_size for camera in rig.cameras.values()]) for rig in rigs]
    pixels = [size.prod(1).sum() for size in sizes]
    assert all((size % 16 == 0).all() for size in sizes)
    assert max(pixels) <= MOST_PIXELS
    assert 110_000 < np.mean(pixels) < 150_000
    assert {1, 2, 3, 4, 5, 6} <= {len(size) for size in sizes}


def test_calibration_error_is_in_metres():
    camera, pivot = rig_with(PinholeLens()).cameras["only"], np.array([3.5, 3.5, 0])
    wrong = [miscalibrated(camera, pivot, 0.1, Chance(seed)) for seed in range(100)]
    shifts = [
        (c.rotation - camera.rotation) @ pivot + c.translation - camera.translation for c in wrong
    ]
    assert 0.06 < np.linalg.norm(shifts, axis=1).mean() < 0.12


def test_people_walk_smoothly_keep_apart_and_come_and_go(generator):
    rig = rig_with(PinholeLens(), (3.0, 3.0, 20.0), focal=120, size=(96, 96))
    samples = list(generator.sequence(1, 40, 1, Conditions(people=6), rig))
    frames = [dict(zip(s.identities, s.positions, strict=True)) for s in samples]
    steps = [np.hypot(*(b[i] - a[i])) for a, b in pairwise(frames) for i in a.keys() & b.keys()]
    assert min(steps) < 0.05 and 0.8 < max(steps) < 2.5
    assert min(pdist(sample.positions).min() for sample in samples) > 0.35
    assert frames[0].keys() - frames[-1].keys() and frames[-1].keys() - frames[0].keys()

    faster = list(generator.sequence(1, 1.2, 7, Conditions(people=6), rig))
    np.testing.assert_allclose(faster[7].positions, samples[1].positions)


def test_validation_shares_no_person_or_background_with_training(data):
    train, validation = Assets.find(data, "train"), Assets.find(data, "validation")
    names = json.loads((data / "avatars" / "identities.json").read_text())
    assert {names[p.name] for p in train.avatars}.isdisjoint(
        names[p.name] for p in validation.avatars
    )
    assert set(train.panoramas + train.textures).isdisjoint(
        validation.panoramas + validation.textures
    )


def test_a_wrong_asset_folder_is_explained(tmp_path):
    with pytest.raises(UserError, match=r"avatars must hold \.glb files"):
        SceneGenerator(tmp_path)


def test_a_broken_avatar_is_named(data, tmp_path):
    shutil.copytree(data / "backgrounds", tmp_path / "backgrounds")
    (tmp_path / "avatars").mkdir()
    for name in "a.glb", "b.GLB":
        (tmp_path / "avatars" / name).write_text("not a model")
    with pytest.raises(UserError, match=r"b\.GLB is not an avatar"):
        SceneGenerator(tmp_path, "validation").sample(0, Conditions(people=3))
