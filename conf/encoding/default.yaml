resolution: 32
dp: true # detailed pixelization
ma: true # main-axis alignment
