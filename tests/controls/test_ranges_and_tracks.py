"""Ranges in audio, time series and video, and boxes that move, through `aggregate`."""

import pytest

from tests.support.shapes import config, drawn, region, track

AUDIO = config("Labels", target='<Audio name="media" value="$media"/>')
VIDEO = '<Video name="media" value="$media"/>'


def sound(start, end, label="cat", channel=0):
    return region("labels", {"start": start, "end": end, "channel": channel}, label, original_length=60.0)


def fused_series(aggregate, time_format, *stretches):
    series = f'<TimeSeries name="media" value="$media" timeColumn="time" timeFormat="{time_format}"/>'
    answers = [
        [region("timeserieslabels", {"start": start, "end": end, "instant": start == end})]
        for start, end in stretches
    ]
    done = aggregate(config("TimeSeriesLabels", target=series), [drawn(1, *answers)])
    (value,) = done.values(1, "timeserieslabels")
    return value


def test_audio_ranges_meet_between_the_answers(aggregate):
    done = aggregate(AUDIO, [drawn(1, [sound(1.0, 5.4)], [sound(5.0, 1.2, "dog")], [sound(1.4, 5.2)])])
    (fused,) = done.prediction(1)["result"]
    assert fused["original_length"] == 60
    assert fused["value"] == {
        "start": pytest.approx(1.2, abs=0.1),
        "end": pytest.approx(5.2, abs=0.1),
        "channel": 0,
        "labels": ["cat"],
    }


def test_audio_channels_are_kept_apart(aggregate):
    answers = [[sound(start, 5), sound(start, 5, channel=1)] for start in (1.0, 1.2)]
    assert sorted(
        value["channel"] for value in aggregate(AUDIO, [drawn(1, *answers)]).values(1, "labels")
    ) == [0, 1]


def test_a_range_that_some_split_is_not_given_both_whole_and_in_part(aggregate):
    done = aggregate(AUDIO, [drawn(1, [sound(0, 10)], [sound(0.1, 10)], [sound(0, 5.5), sound(6, 10)])])
    (value,) = done.values(1, "labels")
    assert value["end"] > 9


def test_timeline_ranges_are_whole_frames_and_include_the_last(aggregate):
    def frames(*stretches):
        return [
            region("timelinelabels", {"ranges": [{"start": start, "end": end}]}) for start, end in stretches
        ]

    answers = [frames((1, 1), (start, start + 20)) for start in (10, 11, 12)]
    done = aggregate(config("TimelineLabels", target=VIDEO), [drawn(1, *answers)])
    assert sorted(
        (*each.values(),) for value in done.values(1, "timelinelabels") for each in value["ranges"]
    ) == [
        (1, 1),
        (11, 31),
    ]


@pytest.mark.parametrize("origin", [0, 1_700_000_000_000])
def test_a_series_that_counts_in_steps_stays_on_them(aggregate, origin):
    value = fused_series(aggregate, "", *((origin + start, origin + start + 50) for start in (10, 12, 14)))
    assert (value["start"] - origin, value["end"] - origin, value["instant"]) == (12, 62, False)


def test_instants_near_each_other_are_one_instant(aggregate):
    value = fused_series(aggregate, "", *((time, time) for time in (10.1, 10.3, 10.5)))
    assert value["instant"]
    assert value["start"] == value["end"] == pytest.approx(10.3, abs=0.1)


@pytest.mark.parametrize(
    ("time_format", "spelled"),
    [
        ("%Y-%m-%d", "2024-01-{}"),
        ("%m/%d/%Y %H:%M:%S", "01/31/2024 23:59:{}"),
        ("%H:%M:%S.%L", "08:00:00.0{}"),
        ("%Y-%m-%dT%H:%M:%S%Z", "2024-01-31T23:59:{}+0000"),
        ("%Q", "17000000000{}"),
    ],
)
def test_times_written_as_text_follow_the_time_format(aggregate, time_format, spelled):
    stretches = [
        (spelled.format(start), spelled.format(end)) for start, end in [(10, 26), (12, 30), (14, 28)]
    ]
    value = fused_series(aggregate, time_format, *stretches)
    assert (value["start"], value["end"]) == (spelled.format(12), spelled.format(28))


def moving(*values):
    return [region("videorectangle", value) for value in values]


def test_tracks_are_compared_between_their_key_frames(aggregate):
    sparse, dense = track(10), track(10.5, frames=(1, 15, 30, 40))
    detour = track(10, frames=(1, 20, 40))
    detour["sequence"][1]["x"] = 70
    tracking = config("VideoRectangle", "Labels", target=VIDEO)
    done = aggregate(tracking, [drawn(1, *map(moving, (detour, sparse, dense)))])
    assert done.values(1, "videorectangle") in ([sparse], [dense])


def test_a_track_lasts_until_it_is_switched_off(aggregate):
    ended = [track(x, enabled=False) for x in (10, 10.5)]
    tracking = config("VideoRectangle", "Labels", target=VIDEO)
    done = aggregate(tracking, [drawn(1, *map(moving, (track(10.25), *ended)))])
    assert done.values(1, "videorectangle")[0] in ended
