#version 330
// Follows each pixel's ray to the floor or a wall, in the room's own frame.
uniform sampler2DArray layers;
uniform sampler2D plan;
uniform vec3 eye;
uniform vec2 half_size;
uniform vec2 plan_scale;    // metres to the plan's texture coordinates; its values to gains
uniform vec3 floor_colour;
uniform vec2 floor_layer;   // layer, repeat
uniform vec2 tile;
uniform vec3 joints;        // width, gain, the contrast between tiles
uniform mat4 wall_colours;  // a column a wall
uniform mat4 wall_layers;   // layer, repeat, count
uniform mat4 wall_bases;    // colour, height
in vec3 v_ray;
layout(location = 0) out vec4 picture;
layout(location = 1) out vec4 labels;

void main() {
    vec2 exits = (sign(v_ray.xy) * half_size - eye.xy) / v_ray.xy;
    exits = mix(vec2(1e3), exits, greaterThan(exits, vec2(0.0)));
    bool end_wall = exits.x < exits.y;
    float to_wall = min(exits.x, exits.y);
    float to_floor = eye.z / max(-v_ray.z, 1e-4);
    bool on_floor = to_floor < to_wall;
    vec3 hit = eye + v_ray * min(to_floor, to_wall);

    vec4 which = vec4(end_wall && v_ray.x < 0.0, end_wall && v_ray.x >= 0.0,
                      !end_wall && v_ray.y < 0.0, !end_wall && v_ray.y >= 0.0);
    vec4 wall = wall_layers * which;
    vec4 base = wall_bases * which;
    vec2 on_wall = vec2(end_wall ? hit.y : hit.x, -hit.z) / wall.y;
    vec3 texel = on_floor ? vec3(hit.xy / floor_layer.y, floor_layer.x)
                          : vec3(on_wall, wall.x + mod(floor(on_wall.x) + 0.5, wall.z) - 0.5);
    vec3 surface = texture(layers, texel).rgb;

    // A joint thinner than a pixel fades instead of breaking up.
    vec2 footprint = fwidth(hit.xy) + 1e-5;
    vec2 from_joint = abs(fract(hit.xy / tile + 0.5) - 0.5) * tile;
    vec2 covered = clamp((0.5 * (joints.x + footprint) - from_joint) / footprint,
                         vec2(0.0), min(joints.x / footprint, 1.0));
    vec2 cell = floor(hit.xy / tile);
    float shade = fract(dot(cell, vec2(0.618, 0.414)) * (cell.x + 7.3 * cell.y)) - 0.5;
    float tiling = mix(1.0 + joints.z * shade, joints.y, max(covered.x, covered.y));
    vec3 gains = texture(plan, hit.xy * plan_scale.x + 0.5).rgb * plan_scale.y;

    vec3 wall_colour = hit.z < base.w ? base.rgb : surface * (wall_colours * which).rgb;
    picture = vec4(on_floor ? surface * floor_colour * gains * tiling : wall_colour, 1.0);
    labels = vec4(0.0);
}
