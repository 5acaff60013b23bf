fn main() {
    cu29_build::setup();
    println!("cargo::rerun-if-changed=chain.ron");
}
