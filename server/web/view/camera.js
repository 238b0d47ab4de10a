// A tilted camera that shows as much as it can of the rectangle that the server tells us about.
// Whatever the window's shape, no corner of it lies outside that rectangle.

export const GUN_HEIGHT = 27;
const TILT = 0.56; // radians from straight down
const HALF_FIELD = 0.2; // the tangent of half the vertical field of view
const SIN = Math.sin(TILT), COS = Math.cos(TILT);

/** How far north of the camera the ground is, a unit of height, at a screen row from -1 to 1. @param {number} row */
const northAt = (row) => (SIN + row * HALF_FIELD * COS) / (COS - row * HALF_FIELD * SIN);

/** The same camera in GLSL. World x is right, y is towards the viewer, and z is up. */
export const PROJECTION = `
const vec3 SCREEN_UP = vec3(0, ${-COS}, ${SIN});
vec4 project(vec3 at) {
  vec3 ray = at - eye.xyz;
  float depth = dot(ray, vec3(0, ${-SIN}, ${-COS}));
  vec2 across = vec2(ray.x * screen.y / screen.x, dot(ray, SCREEN_UP)) / ${HALF_FIELD};
  return vec4(across, 1.4 * depth - 1.2 * eye.z, depth);
}`;

export class Camera {
  /** The point that is followed. */
  x = 0.5;
  y = 0.5;
  height = 0.5;
  /** How far south of that point the camera stands. */
  setBack = 0.5;
  viewWidth = 1920;
  viewHeight = 1080;
  windowWidth = 1;
  windowHeight = 1;

  /**
   * @param {number} width in world units
   * @param {number} height
   */
  setView(width, height) {
    this.viewWidth = width;
    this.viewHeight = height;
    this.resize(this.windowWidth, this.windowHeight);
  }

  /**
   * @param {number} width in CSS pixels
   * @param {number} height
   */
  resize(width, height) {
    const widthAtTop = (2 * HALF_FIELD * width) / height / (COS - HALF_FIELD * SIN);
    this.windowWidth = width;
    this.windowHeight = height;
    this.height = Math.min(this.viewWidth / widthAtTop, this.viewHeight / (northAt(1) - northAt(-1)));
    this.setBack = (this.height * (northAt(1) + northAt(-1))) / 2;
  }

  /**
   * Where a point on the ground is in the window: from -1 to 1 across and down, if it is in sight.
   * @param {number} x
   * @param {number} y
   */
  placeOf(x, y) {
    const north = this.y + this.setBack - y, field = HALF_FIELD * (SIN * north + COS * this.height);
    const across = ((x - this.x) * this.windowHeight) / this.windowWidth;
    return { across: across / field, down: (SIN * this.height - COS * north) / field };
  }

  /**
   * The world angle from (x, y) to what is under a pixel, at the height of a gun.
   * @param {number} x
   * @param {number} y
   * @param {number} pixelX
   * @param {number} pixelY
   */
  bearingTo(x, y, pixelX, pixelY) {
    const row = 1 - (2 * pixelY) / this.windowHeight, drop = this.height - GUN_HEIGHT;
    const column = (2 * pixelX - this.windowWidth) / this.windowHeight;
    const east = (drop * column * HALF_FIELD) / (COS - row * HALF_FIELD * SIN);
    return Math.atan2(this.y + this.setBack - drop * northAt(row) - y, this.x + east - x);
  }
}
