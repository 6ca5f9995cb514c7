use roo_utils::Ptr;

struct Particle;

#[derive(serde::Serialize, serde::Deserialize)]
struct HitR001 {
    energy: f32,
    truth: Ptr<Particle>,
}

fn main() {}
