#version 330
// Points arrive projected through the lens: x and y from -1 to 1, then their distance.
uniform float gloss;
in vec3 projected;
in vec3 colour;
in vec3 texel;
in vec2 label;  // the person's number from 1, and the height as a share of theirs
out vec3 v_colour;
out vec3 v_texel;
out vec2 v_label;

const float NEAREST = 0.1;

void main() {
    // A mirror image lies just in front of the room, and behind all else.
    float depth = gloss > 0.0 ? 0.9999 * projected.z : projected.z - 2.0 * NEAREST;
    gl_Position = vec4(projected.xy * projected.z, depth, projected.z);
    v_colour = colour;
    v_texel = texel;
    v_label = label;
}
