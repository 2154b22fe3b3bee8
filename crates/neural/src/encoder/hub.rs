//! A model's files, from a folder or from Hugging Face.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use itertools::Itertools;
use ureq::tls::{RootCerts, TlsConfig};

const ENDPOINT: &str = "https://huggingface.co";
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Repository {
    folder: PathBuf,
    /// Where to fetch the files that the folder lacks.
    url: Option<String>,
}

impl Repository {
    /// The folder `name` if there is one, or else the model of that name.
    pub fn new(name: &str) -> Result<Self, String> {
        if Path::new(name).is_dir() {
            return Ok(Self { folder: name.into(), url: None });
        }
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if name.split('/').count() > 2 || !name.split('/').all(is_word) {
            return Err("it is neither a folder nor a name such as microsoft/codebert-base".into());
        }
        let cache = dirs::cache_dir().ok_or("there is no cache folder to download it to")?;
        let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| ENDPOINT.into());
        Ok(Self {
            folder: cache.join("vulsmith/encoders").join(name.replace('/', "--")),
            url: Some(format!("{}/{name}/resolve/main", endpoint.trim_end_matches('/'))),
        })
    }

    /// The first of `files` that the model has. Once one is here, nothing is fetched.
    pub fn first_of(&self, files: &[&str]) -> Result<PathBuf, String> {
        if let Some(path) =
            files.iter().map(|file| self.folder.join(file)).find(|path| path.is_file())
        {
            return Ok(path);
        }
        for (url, file) in self.url.iter().cartesian_product(files) {
            let (url, path) = (format!("{url}/{file}"), self.folder.join(file));
            match self.download(&url, &path) {
                Ok(()) => return Ok(path),
                Err(cause)
                    if matches!(cause.downcast_ref(), Some(ureq::Error::StatusCode(404))) => {}
                Err(cause) => return Err(format!("cannot download {url}: {cause}")),
            }
        }
        Err(format!("it has no {}", files.join(" or ")))
    }

    fn download(&self, url: &str, path: &Path) -> Result<(), Box<dyn Error>> {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = ureq::Agent::config_builder().tls_config(tls).timeout_connect(Some(PATIENCE));
        let mut request = config.timeout_recv_response(Some(PATIENCE)).build().new_agent().get(url);
        if let Ok(token) = env::var("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let mut body = request.call()?.into_body().into_reader();
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        io::copy(&mut body, &mut file)?;
        file.persist(path)?;
        Ok(())
    }
}
