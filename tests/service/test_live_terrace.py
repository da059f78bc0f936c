from benchmarks.live_terrace import measure


def test_real_footage_goes_through_rtsp_to_both_outputs_while_a_camera_changes(data, model):
    report = measure(data / "terrace/test.yaml", model, seconds=13, absence=2)
    assert report["websocket_equals_redis"]
    assert report["complete_sets_equal_to_track"] == report["complete_sets"] > 0
    assert report["camera_came_back"]
    assert report["of_whom_kept_their_id"] == report["people_seen_by_other_cameras"] > 0
