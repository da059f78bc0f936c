#version 330
in vec2 pixel;
in vec3 ray;
out vec3 v_ray;

void main() {
    gl_Position = vec4(pixel, 0.99999, 1.0);  // behind everything
    v_ray = ray;
}
