// What every part of the view shares: the GLSL that each shader starts with, and instanced drawing.

import { PROJECTION } from "./camera.js";

export const TEXTURE_UNITS = { shadows: 0, grain: 1, names: 2, pictures: 3 };
export const FRAME_FLOATS = 16;

const PRELUDE = `#version 300 es
precision highp float;
layout(std140) uniform Frame {
  vec4 eye; // and the time in w
  vec4 screen; // CSS pixels across and down
  vec4 area; // the centre and half size of what is in view
  vec4 bounds; // of the map
};
uniform highp sampler2DShadow shadows;
uniform sampler2D grain;
uniform sampler2D names;
${PROJECTION}
const vec3 SUN = vec3(-0.52, -0.34, 0.78);
vec2 turned(vec2 v, float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * v; }
// The shadow map looks along the sunlight at the ground in view.
vec3 fromSun(vec3 at) { return vec3((at.xy - SUN.xy / SUN.z * at.z - area.xy) / area.zw, 0.9 - at.z / 80.0); }
`;

const FRAGMENT_PRELUDE = `
out vec4 colour;
vec3 lit(vec3 paint, vec3 at, vec3 normal) {
  vec3 probe = fromSun(at + normal * 2.0) * 0.5 + 0.5;
  vec2 spread = vec2(0.0005, -0.0007);
  float sun = texture(shadows, probe + vec3(spread, 0)) + texture(shadows, probe - vec3(spread, 0));
  vec3 sky = mix(vec3(0.60, 0.55, 0.56), vec3(0.62, 0.63, 0.76), normal.z);
  return paint * (sky + vec3(0.27, 0.245, 0.15) * sun * max(dot(normal, SUN), 0.0));
}
`;

/**
 * @param {WebGL2RenderingContext} gl
 * @param {string} vertex
 * @param {string} fragment
 */
export function compile(gl, vertex, fragment) {
  const program = gl.createProgram();
  const sources = [PRELUDE + vertex, PRELUDE + FRAGMENT_PRELUDE + fragment];
  const shaders = [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].map((kind, index) => {
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, sources[index]);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    return shader;
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    const logs = [gl.getProgramInfoLog(program), ...shaders.map((shader) => gl.getShaderInfoLog(shader))];
    throw new Error(`The graphics could not start. ${logs.join(" ")}`);
  }
  gl.useProgram(program);
  for (const [name, unit] of Object.entries(TEXTURE_UNITS)) {
    gl.uniform1i(gl.getUniformLocation(program, name), unit);
  }
  return program;
}

/**
 * Make a texture, and leave it bound to its unit.
 * @param {WebGL2RenderingContext} gl
 * @param {number} unit
 * @param {number} format
 * @param {number} width
 * @param {number} height
 */
export function texture(gl, unit, format, width, height) {
  const made = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, made);
  gl.texStorage2D(gl.TEXTURE_2D, 1, format, width, height);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  return made;
}

/** Two triangles from -1 to 1, as one vec4 a vertex. */
export const SQUARE = {
  vertices: new Float32Array([-1, -1, 1, -1, 1, 1, -1, -1, 1, 1, -1, 1].flatMap((n, i) => (i % 2 ? [n, 0, 0] : n))),
  vectors: 1,
};

/** Copies of one mesh. Attributes are all vec4s: the mesh's first, then the instance's. */
export class Instances {
  count = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {{vertices: Float32Array, vectors: number}} mesh
   * @param {number} vectors an instance
   * @param {number} capacity
   */
  constructor(gl, mesh, vectors, capacity) {
    this.gl = gl;
    this.floats = 4 * vectors;
    this.capacity = capacity;
    this.data = new Float32Array(this.floats * capacity);
    this.vertexCount = mesh.vertices.length / (4 * mesh.vectors);
    this.array = gl.createVertexArray();
    gl.bindVertexArray(this.array);
    this.meshBuffer = this.#attach(mesh.vertices, 0, mesh.vectors, 0);
    this.buffer = this.#attach(this.data, mesh.vectors, vectors, 1);
  }

  /**
   * @param {Float32Array} data
   * @param {number} first
   * @param {number} vectors
   * @param {number} divisor
   */
  #attach(data, first, vectors, divisor) {
    const { gl } = this, buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, data, divisor ? gl.DYNAMIC_DRAW : gl.STATIC_DRAW);
    for (let i = 0; i < vectors; i++) {
      gl.enableVertexAttribArray(first + i);
      gl.vertexAttribPointer(first + i, 4, gl.FLOAT, false, 16 * vectors, 16 * i);
      gl.vertexAttribDivisor(first + i, divisor);
    }
    return buffer;
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  upload(first, end) {
    if (end <= first) return;
    const { gl, floats } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffer);
    gl.bufferSubData(gl.ARRAY_BUFFER, 4 * floats * first, this.data, floats * first, floats * (end - first));
  }

  draw() {
    if (!this.count) return;
    this.gl.bindVertexArray(this.array);
    this.gl.drawArraysInstanced(this.gl.TRIANGLES, 0, this.vertexCount, this.count);
  }

  dispose() {
    this.gl.deleteVertexArray(this.array);
    this.gl.deleteBuffer(this.meshBuffer);
    this.gl.deleteBuffer(this.buffer);
  }
}
