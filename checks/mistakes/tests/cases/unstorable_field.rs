use roo_utils::Persistent;

struct Geometry;

#[derive(Persistent)]
#[roo(class = "HitR", version = 2)]
struct Hit {
    energy: f32,
    volumes: Vec<Geometry>,
}

fn main() {}
