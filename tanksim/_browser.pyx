"""The kernel's client side, for the page. The build compiles this to WebAssembly.

Each public function is an export. None may touch Python, and all memory is static or given.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memset

cimport tanksim._kernel.client.link as paths
cimport tanksim._kernel.client.replica as netcode
from tanksim._kernel.client.render_state cimport RenderState
from tanksim._kernel.collision.geometry cimport corner
from tanksim._kernel.collision.packed_map cimport PackedMap, build_terrain, plan_terrain
from tanksim._kernel.collision.terrain cimport Terrain, wall_shape
from tanksim._kernel.net.baseline cimport MAX_SEEN_PROPS
from tanksim._kernel.net.inputs cimport Input
from tanksim._kernel.net.snapshot cimport SNAPSHOT_BYTES, is_first_snapshot
from tanksim._kernel.sim.body cimport Control

cdef Terrain terrain
cdef paths.Link link
cdef netcode.Replica replica
cdef RenderState render
cdef uint8_t[<int>SNAPSHOT_BYTES] inbox


cdef public size_t plan_map(const void* packed, size_t size) noexcept nogil:
    return plan_terrain(&terrain, <const PackedMap*>packed, size, MAX_SEEN_PROPS)


cdef public void build_map(const void* packed, uint8_t* zeroed) noexcept nogil:
    build_terrain(&terrain, <const PackedMap*>packed, zeroed)


cdef public float map_bound(int side) noexcept nogil:
    """Left, top, right, bottom."""
    return (&terrain.bounds.left)[side]


cdef public int wall_count() noexcept nogil:
    """The last four are the map's edges."""
    return terrain.wall_count


cdef public int wall_stops_bullets(int wall) noexcept nogil:
    return terrain.walls[wall].stops_bullets


cdef public int corner_count(int wall) noexcept nogil:
    return terrain.walls[wall].corner_count


cdef public float corner_x(int wall, int index) noexcept nogil:
    return corner(wall_shape(&terrain, &terrain.walls[wall]), index).x


cdef public float corner_y(int wall, int index) noexcept nogil:
    return corner(wall_shape(&terrain, &terrain.walls[wall]), index).y


cdef public void start() noexcept nogil:
    """For each welcome, once the map has been built anew."""
    memset(&replica, 0, sizeof(replica))
    netcode.start_replica(&replica, &terrain, &link)


cdef public uint8_t* inbox_address() noexcept nogil:
    return inbox


cdef public size_t inbox_size() noexcept nogil:
    return sizeof(inbox)


cdef public int begins_anew(size_t size) noexcept nogil:
    """Whether the snapshot in the inbox needs a `start`, as after a seek or a change of tank."""
    return is_first_snapshot(inbox, min(size, <size_t>8))


cdef public void watch(double pace) noexcept nogil:
    """Be a spectator of a game that runs at `pace`, or with 0, a player."""
    replica.pace = pace


cdef public int receive(size_t size, double seconds) noexcept nogil:
    return netcode.receive(&replica, inbox, size, seconds)


cdef public void set_controls(float throttle, float steer, float aim, int fire) noexcept nogil:
    netcode.set_pending_input(&replica, Control(throttle, steer, aim, 0, fire != 0, 0))


cdef public const void* take_input(int path, double seconds) noexcept nogil:
    return netcode.take_input(&replica, path, seconds)


cdef public double send_seconds(int path) noexcept nogil:
    return paths.send_seconds(&link, path)


cdef public void start_link() noexcept nogil:
    paths.start_link(&link)


cdef public int is_wanted(int path) noexcept nogil:
    return paths.is_wanted(&link, path)


cdef public int is_opening(int path) noexcept nogil:
    return paths.is_opening(&link, path)


cdef public const void* greet(int path) noexcept nogil:
    return paths.greet(&link, path)


cdef public int is_news(int path, size_t size, double seconds) noexcept nogil:
    """Of the message in the inbox, or with no size, of one that is only to be counted."""
    return paths.is_news(&link, path, inbox, size, seconds)


cdef public int goes_on_without(int path, int is_only_connection) noexcept nogil:
    return paths.goes_on_without(&link, path, is_only_connection)


cdef public int path_for_text() noexcept nogil:
    return paths.path_for_text(&link)


cdef public size_t input_size() noexcept nogil:
    return sizeof(Input)


cdef public void draw(double seconds) noexcept nogil:
    netcode.draw(&replica, &render, seconds)


cdef public const void* render_part(int part) noexcept nogil:
    """Where the summary, tanks, bullets, props, bodies and effects begin, and where they end."""
    cdef const void* parts[7]
    parts[:] = [&render.summary, &render.tanks[0], &render.bullets[0], &render.props[0],
                &render.discs[0], &render.effects[0], &render + 1]
    return parts[part]
