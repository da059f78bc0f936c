#!/bin/sh
# Publishes each video of the demo scene under its own name, in a loop. mediamtx runs this and
# sets RTSP_PORT. One ffmpeg plays them all, which keeps them in step.
set -eu
cd service/demo/scene

inputs="" outputs="" index=0
for video in *.mp4; do
    inputs="$inputs -re -stream_loop -1 -i $video"
    outputs="$outputs -map $index:v -c copy -f rtsp -rtsp_transport tcp"
    outputs="$outputs rtsp://127.0.0.1:$RTSP_PORT/${video%.mp4}"
    index=$((index + 1))
done
exec ffmpeg -nostdin -loglevel warning $inputs $outputs
