#version 330
// Points arrive projected through the lens: x and y from -1 to 1, then their distance.
in vec3 projected;
in vec3 colour;
in vec3 texel;
in vec2 label;  // the person's number from 1, and the height as a share of theirs
out vec3 v_colour;
out vec3 v_texel;
out vec2 v_label;

const float NEAREST = 0.1;

void main() {
    gl_Position = vec4(projected.xy * projected.z, projected.z - 2.0 * NEAREST, projected.z);
    v_colour = colour;
    v_texel = texel;
    v_label = label;
}
