#version 330
uniform sampler2DArray layers;
uniform float gloss;  // above 0 while the mirror image in the floor is drawn
in vec3 v_colour;
in vec3 v_texel;
in vec2 v_label;
layout(location = 0) out vec4 picture;
layout(location = 1) out vec4 labels;

void main() {
    bool mirrored = gloss > 0.0;
    float opacity = mirrored ? gloss * max(1.0 - v_label.y, 0.0) : 1.0;
    picture = vec4(texture(layers, v_texel).rgb * v_colour, opacity);
    labels = mirrored ? vec4(0.0) : vec4(v_label.x / 255.0, v_label.y, 0.0, 1.0);
}
