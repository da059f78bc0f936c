# Serves the demo scene's videos as RTSP cameras.
rtspAddress: :8554
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false

authInternalUsers:
  - user: any
    permissions: [{action: read}]
  - user: any
    ips: [127.0.0.1]
    permissions: [{action: publish}]

paths:
  player:  # carries no stream: a start-up command needs a path with a fixed name
    runOnInit: sh deploy/demo/play.sh
    runOnInitRestart: true
  all_others:
