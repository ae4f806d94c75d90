//! Runs a file.
fn main() {
    let stress = match std::env::var("STRESS").as_deref() {
        Ok("full") => Some(protos::Stress::Full),
        Ok("incremental") => Some(protos::Stress::Incremental),
        _ => None,
    };
    if let Err(error) = protos::run_file(std::env::args().nth(1).unwrap().as_ref(), stress) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}
